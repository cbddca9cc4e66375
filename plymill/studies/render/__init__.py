"""Figures for a reader: sentences, terminal tables, charts and pages."""
