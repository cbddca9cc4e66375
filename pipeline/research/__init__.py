"""Studies of a lake: statistics, fidelity and the report."""
