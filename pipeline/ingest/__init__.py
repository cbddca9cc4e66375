"""From dumps to the games that a run selects.

`dumps.py` finds the dumps that a user names. `scan.py` reads one of them, in these steps:

1. `dump_bytes.py` opens it, and `dump_text.py` decompresses and decodes it.
2. `scan_text.py` cuts PGN into batches of games (`games/`). `formats/` reads the other formats.
3. `selection/` applies the run's filters and sample, and makes a row for each selected game.

`scan_ranges.py` does the same for a byte range of a large dump, on a worker.
"""
