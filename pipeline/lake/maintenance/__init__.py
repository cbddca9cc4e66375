"""Care of the lake: status, metrics, verifying, compacting and dropping."""
