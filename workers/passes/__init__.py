"""The sweeps over a game that turn its moves into evals and side tables."""
