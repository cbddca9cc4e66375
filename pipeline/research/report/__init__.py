"""Statistics for a reader: sentences, terminal tables, charts and the HTML report."""
