"""Readers of particular file formats. They return what a file holds, and store nothing."""
