"""The games of a dump in batches, read a column at a time and without replaying them."""
