"""`plymill nightly`: its settings, its sources, its work and its output files."""
