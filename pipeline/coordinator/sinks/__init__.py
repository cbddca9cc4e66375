"""What the coordinator does with the results."""
