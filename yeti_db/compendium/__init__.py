"""The compendium: its datasets as arrays, and their bins as columnar tables."""
