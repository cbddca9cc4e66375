"""How each table of figures is shown: one `TableLayout` for each, grouped by subject."""
