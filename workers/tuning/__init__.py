"""Fitting a model: example searches, the loss, and training."""
