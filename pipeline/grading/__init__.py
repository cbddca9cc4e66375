"""Grading games from their evals: the methods, the opening book, and merging into parts."""
