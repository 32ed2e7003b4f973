"""Functional networks: making, storing and asking them."""
