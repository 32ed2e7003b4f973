"""Files as rows of text cells: unpacking, delimiters, numbers and lists of names."""
