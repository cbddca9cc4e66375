"""Learning a metric that predicts rating from a game's moves and evals."""
