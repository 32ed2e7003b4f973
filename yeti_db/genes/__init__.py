"""Gene names: loading them, and finding the gene that a name means."""
