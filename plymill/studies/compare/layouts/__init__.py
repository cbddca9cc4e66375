"""How each table of `compare` is shown: one `TableLayout` for each, grouped by subject."""
