"""Where the coordinator's games come from."""
