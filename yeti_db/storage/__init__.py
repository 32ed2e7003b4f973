"""Opening the DuckDB file, and moving arrays in and out of it."""
