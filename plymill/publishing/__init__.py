"""Exporting games as a new lake or as PGN, and hiding names in what is published."""
