"""Check that the fast replayer and python-chess give identical rows on whole dumps.

python -m ops.compare_replayers DUMP... [--sample FRACTION]
"""

import argparse
import sys
from unittest import mock

import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.pipeline.ingest.dumps import find_dumps
from plymill.pipeline.ingest.scan import scan_dump
from plymill.pipeline.pgn import replay
from plymill.schemas.selection import Bookmark, Selection

SHARD_GAMES = 1000


def replayed_both_ways(candidates: pa.Table) -> tuple[replay.Replayed, replay.Replayed]:
    quick = replay.replay_games(candidates, embedded_evals=True)
    with mock.patch.object(replay, "replay_quickly", return_value=None):
        return quick, replay.replay_games(candidates, embedded_evals=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dumps", nargs="+")
    parser.add_argument("--sample", type=float)
    arguments = parser.parse_args()
    games = plies = 0
    for dump in find_dumps(arguments.dumps):
        try:
            for segment in scan_dump(dump, Selection(sample=arguments.sample), Bookmark(), None):
                for at in range(0, len(segment.candidates), SHARD_GAMES):
                    quick, careful = replayed_both_ways(segment.candidates.slice(at, SHARD_GAMES))
                    if quick != careful:
                        sys.exit(f"{dump.name}: rows differ before byte {segment.end.text_offset}")
                    games, plies = games + len(quick.games), plies + len(quick.plies)
        except PlymillError as error:
            print(error, file=sys.stderr)
    print(f"Identical rows for {games:,} games and {plies:,} plies.")


if __name__ == "__main__":
    main()
