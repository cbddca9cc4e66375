"""What the commands do, as functions. `plymill` exports the public ones."""
