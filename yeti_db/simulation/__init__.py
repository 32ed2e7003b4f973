"""Simulated data with planted structure, for the demo, the tests and the benchmarks."""
