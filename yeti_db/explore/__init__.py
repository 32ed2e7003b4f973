"""Seeing and using a network: reports, figures, comparisons, the catalog and exports."""
