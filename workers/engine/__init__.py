"""The chess engine: finding it, identifying it and speaking UCI to it."""
