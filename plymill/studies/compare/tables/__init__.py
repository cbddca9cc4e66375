"""One module for each table that options.py lists, with a function `figures` and a `LAYOUT`."""
