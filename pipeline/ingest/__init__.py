"""From dumps to the games that a run selects."""
