"""The questions that can be asked of a lake, with one folder for each."""
