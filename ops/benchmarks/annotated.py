"""`--evals embedded` on annotated games, beside the same games as a dump would write them.

python -m ops.benchmarks.annotated FILE... [--plies 500000]
"""

import argparse
import itertools
import random
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ops.benchmarks.dumps import fresh_id, write_frames
from ops.benchmarks.measure import PLYMILL, hardware, measure
from plymill.pipeline.ingest.dumps import find_dumps
from plymill.pipeline.ingest.formats.pgn_writer import tag_lines
from plymill.pipeline.ingest.scan import scan_dump
from plymill.pipeline.pgn.game import open_game
from plymill.pipeline.pgn.movetext import read_movetext
from plymill.pipeline.pgn.replay import replay_games
from plymill.pipeline.pgn.sites import site_id
from plymill.schemas.selection import Bookmark, Selection

_EVAL_OR_CLOCK = re.compile(r"\[%(?:eval|clk) [-+#\d.:]+\]")


@dataclass(frozen=True)
class Source:
    tags: dict[str, str]
    has_site_id: bool
    plies: int
    movetexts: dict[str, str]  # "annotated" and "plain"


def sources_in(path: str) -> Iterator[Source]:
    [dump] = find_dumps([path])
    for segment in scan_dump(dump, Selection(), Bookmark(), None):
        refused = set(replay_games(segment.candidates, embedded_evals=False).refused)
        for at, text in enumerate(segment.candidates["text"].to_pylist()):
            if at not in refused:
                yield source_of(text)


def source_of(text: str) -> Source:
    game = open_game(text)
    line, words = read_movetext(game.movetext), []
    for ply, (move, comments) in enumerate(zip(line.moves, line.comments[1:], strict=True)):
        number, is_black = divmod(ply + 2 + (not game.start.white_moves_first), 2)
        words += [f"{number}{'...' if is_black else '.'}", move]
        if commands := _EVAL_OR_CLOCK.findall(" ".join(comments)):
            words += ["{", *commands, "}"]
    # A game without any eval would be filtered out.
    first = "" if any("%eval" in word for word in words) else "{ [%eval 0.1] } "
    plain = " ".join([*words, line.terminator or "*"])
    return Source(
        {game.tags.spellings[name]: value for name, value in game.tags.values.items()},
        bool(site_id(game.tags.values)),
        len(line.moves),
        {"annotated": first + game.movetext, "plain": first + plain},
    )


def repeated(sources: Sequence[Source], form: str, plies: int) -> Iterator[bytes]:
    """Repeats the games under new ids, which come from a site's address only if theirs did."""
    chance = random.Random(0)
    for source in itertools.cycle(sources):
        name = fresh_id(chance).decode()
        own = {"Site": f"https://lichess.org/{name}"} if source.has_site_id else {"Round": name}
        yield f"{tag_lines(source.tags | own)}\n{source.movetexts[form]}\n\n".encode()
        if (plies := plies - max(source.plies, 1)) <= 0:
            return


def cpu_seconds(sources: Sequence[Source], form: str, plies: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        dump, lake = Path(folder) / "games.pgn.zst", Path(folder) / "lake"
        write_frames(dump, repeated(sources, form, plies))
        return measure([*PLYMILL, "grade", dump, "--lake", lake, "--evals", "embedded"]).cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="games with remarks, variations or commands")
    parser.add_argument("--plies", type=int, default=500_000)
    arguments = parser.parse_args()
    print(hardware())
    start_up = None
    for path in arguments.files:
        sources = list(sources_in(path))
        start_up = start_up or cpu_seconds(sources, "plain", 1)
        annotated, plain = (
            (cpu_seconds(sources, form, arguments.plies) - start_up) / arguments.plies * 1e6
            for form in ("annotated", "plain")
        )
        print(
            f"{Path(path).name}: {annotated:.1f} microseconds a ply, and {plain:.1f} without notes:"
            f" {annotated / plain:.2f} times the CPU (target: at most 2)"
        )
    print(f"The {start_up:.1f} CPU-seconds of a run of one game are left out.")


if __name__ == "__main__":
    main()
