"""What all studies share: sums in SQL, and their intervals and correction in Python."""
