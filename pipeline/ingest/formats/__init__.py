"""The input formats other than PGN."""
