"""`plymill estimate`: the mean of any SQL expression."""
