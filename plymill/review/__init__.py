"""One game as a review, and errors as drills."""
