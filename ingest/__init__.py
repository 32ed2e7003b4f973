"""Readers of the files that biologists have, and the loading of them into a warehouse."""
