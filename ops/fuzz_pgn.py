"""Coverage-guided fuzzing of the splitter, the tokenizer and both replayers.

    uv run --with atheris python -m ops.fuzz_pgn CORPUS_FOLDER -max_total_time=120 -max_len=1500

Put a few small PGN files in the folder first. An input fails if it raises anything but a dump's
damage, or if two ways of reading it that must agree do not.
"""

import sys
from contextlib import suppress
from unittest import mock

import atheris

with atheris.instrument_imports(include=["plymill"]):
    from ops.compare_replayers import replayed_both_ways
    from plymill.pipeline.ingest import scanner
    from plymill.pipeline.ingest.damage import DamageError
    from plymill.pipeline.pgn.movetext import count_plies
    from plymill.pipeline.pgn.tags import read_tags
    from plymill.schemas.selection import Filters, Selection

SELECTIONS = (Selection(), Selection(Filters(min_rating=1000, has_evals=True), sample=0.9))


def scanned(data: bytes, selection: Selection, cut_at: int) -> scanner.Findings:
    reader = scanner.Scanner("fuzz", "0", selection, 0)
    with suppress(DamageError):
        reader.feed(data[:cut_at])
        reader.catch_up()
        reader.feed(data[cut_at:])
        reader.finish()
    return reader.take()


def check(data: bytes) -> None:
    selection = SELECTIONS[len(data) % 4 == 0]
    found = scanned(data, selection, len(data) * 2 // 3)
    with mock.patch.object(scanner, "find_tidy_games", lambda _, end: (None, [(0, end)])):
        assert found == scanned(data, selection, 0), "tidy and split games differ"
    quick, careful = replayed_both_ways(found.candidates)
    assert quick == careful, "the replayers differ"
    assert len(quick.games) + len(quick.rejects) == len(found.candidates), "a game is lost"
    texts = {row["byte_offset"]: row["text"] for row in found.candidates.to_pylist()}
    for game in quick.games.select(["byte_offset", "ply_count"]).to_pylist():
        text = texts[game["byte_offset"]]
        counted = count_plies(text[read_tags(text).end :])
        assert counted == game["ply_count"] or text.endswith("0-0"), "the length filter miscounts"


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
