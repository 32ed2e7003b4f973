"""Turning manifests and command lines into entries, and loading those in one transaction."""
