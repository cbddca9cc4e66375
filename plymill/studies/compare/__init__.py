"""`plymill compare`: ACPL beside the other metrics."""
