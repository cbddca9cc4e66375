"""`plymill report`: `compare` and `calibrate` as one page, and its bundle."""
