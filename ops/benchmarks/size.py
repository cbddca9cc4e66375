"""Bytes a ply of a lake's `plies`, after compaction. The lake itself is left as it is.

python -m ops.benchmarks.size LAKE
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from ops.benchmarks.measure import PLYMILL, measure
from plymill.pipeline.lake.lake import Lake


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", type=Path, help="of distinct games: repeated ones compress away")
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(parser.parse_args().lake, Path(folder, "lake"))
        measure([*PLYMILL, "compact", "--lake", copy])
        state = Lake.open(copy).state
    for analysis in state.analyses:
        parts = state.parts(analysis)
        plies = sum(part.plies.rows for part in parts)
        own = sum(part.plies.size for part in parts)
        whole = sum(file.size for part in parts for file in part.files)
        print(
            f"{analysis}: {plies:,} plies, {own / plies:.1f} bytes a ply, "
            f"{whole / plies:.1f} with games and scores"
        )


if __name__ == "__main__":
    main()
