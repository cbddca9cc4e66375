"""The passes over a game that turn its moves into evals and the rows of layers."""
