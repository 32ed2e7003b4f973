"""Studies: a user's expression values with their table of samples, as the warehouse stores them."""
