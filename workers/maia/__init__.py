"""Maia-1, a network that predicts human moves, run on the CPU from its official weights."""
