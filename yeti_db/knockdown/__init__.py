"""Directed networks from knockdown experiments (Liang et al. 2019)."""
