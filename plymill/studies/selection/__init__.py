"""Which games a study describes, with their weights, provenance and caveats."""
