"""Grading methods: their catalogue, and running their SQL over a batch of games."""
