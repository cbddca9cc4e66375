"""Sample designs that need the whole population, and the weights of sampled games."""
