"""The addresses of public data, and downloading it into the cache."""
