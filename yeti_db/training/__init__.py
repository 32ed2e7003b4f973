"""The steps of training that methods can share: the gold standard, its bin counts, and sums over them in SQL."""
