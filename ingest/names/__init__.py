"""Finding the gene that each identifier or probe of a file stands for."""
