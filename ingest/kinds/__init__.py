"""One module for each kind of input, which reads it and stores it in the warehouse."""
