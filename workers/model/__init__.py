"""The learned model of `bulk` and `fine`: its inputs, its network and its file."""
