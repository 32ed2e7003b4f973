"""Functional and knockdown networks: making them, storing them and finding them by name."""
