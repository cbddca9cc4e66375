"""`plymill calibrate`: the curve from centipawns to score."""
