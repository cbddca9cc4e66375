"""Coverage-guided fuzzing of the splitter, the tokenizer, both replayers, JSON and Parquet.

    uv run --with atheris python -m ops.fuzz_pgn CORPUS_FOLDER -max_total_time=120 -max_len=700

Put a few small dumps of each form in the folder first. An input fails if it raises anything but a
known reason for rejection, or if two readers disagree about it.
"""

import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["plymill.pipeline.pgn", "plymill.pipeline.ingest"]):
    from plymill.base.textfile import decode_game
    from plymill.pipeline.ingest.formats.known_formats import JSON, PARQUET, recognise
    from plymill.pipeline.ingest.games.batches import SplitGames, find_tidy_games
    from plymill.pipeline.pgn.careful_replay import replay_carefully
    from plymill.pipeline.pgn.fast_replay import replay_quickly
    from plymill.pipeline.pgn.game import open_game
    from plymill.pipeline.pgn.movetext import count_plies, looks_cut
    from plymill.pipeline.pgn.rejects import UnreadableGameError
    from plymill.pipeline.pgn.split import last_sure_boundary, split_games
    from plymill.pipeline.pgn.tags import read_tags, tag_value
    from tests.ingest.reading import read


def check_splitting(data: bytes, spans: list[tuple[int, int]]) -> None:
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges) and all(start < end for start, end in spans), "games overlap"
    for at, (start, _) in enumerate(spans[:3]):
        assert list(split_games(data, start, len(data))) == spans[at:], "resuming differs"
    boundary = last_sure_boundary(data)
    tidy = boundary and find_tidy_games(data, boundary)[0]
    if tidy:
        found = list(zip(tidy.starts.tolist(), tidy.ends.tolist(), strict=True))
        assert set(found) <= set(spans), "a tidy game is not one of the splitter's"
        for name in ("site", "whiteelo", "timecontrol"):
            values = [
                raw if raw is None else tag_value(decode_game(raw))
                for raw in tidy.tag(name).tolist()
            ]
            assert values == SplitGames(data, found).tag(name).tolist(), "tags differ"


def check_game(text: str) -> None:
    looks_cut(text[read_tags(text).end :], result_promised=True)
    game = open_game(text)
    careful, _ = replay_carefully({0: game})
    if careful.games and not text.endswith("0-0"):
        assert count_plies(game.movetext) == careful.ply_counts[0], "the length filter miscounts"
    if (quick := replay_quickly({0: game})) and quick.games:
        assert (quick.facts, quick.san) == (careful.facts, careful.san), "the replayers differ"
        for name in ("moves", "legal_moves", "annotations"):
            assert getattr(quick, name).tobytes() == getattr(careful, name).tobytes(), name


def check_other_form(data: bytes) -> None:
    reading = read(data)
    assert len(reading.games) + len(reading.rejects) == reading.tally.seen, "a game is lost"


def check(data: bytes) -> None:
    if recognise([JSON, PARQUET], data, ""):
        check_other_form(data)
        return
    spans = list(split_games(data, 0, len(data)))
    check_splitting(data, spans)
    for start, end in spans[:2]:
        with suppress(UnreadableGameError):
            check_game(decode_game(data[start:end]))


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
