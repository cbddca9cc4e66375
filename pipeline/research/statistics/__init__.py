"""Comparing the metrics and calibrating the curve, with intervals that respect clustering."""
