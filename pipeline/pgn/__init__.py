"""Reading PGN: splitting text into games, and replaying games into rows."""
