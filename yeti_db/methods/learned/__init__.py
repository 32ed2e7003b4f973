"""The steps of the method that learns what each gene does."""
