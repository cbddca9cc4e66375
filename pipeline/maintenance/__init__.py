"""Maintenance of a lake: status, metrics, verifying, compacting and dropping."""
