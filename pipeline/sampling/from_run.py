"""Scanning the games of earlier runs as if they were a dump, for `--from-run`."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.ingest.scan import CurrentCutoffs, Segment
from plymill.pipeline.ingest.selection.filters import NOT_SAMPLED, OUTCOMES, SELECTED, tally_of
from plymill.pipeline.ingest.selection.hash_sampler import SPEEDS, Sampled, Sampler, cells_of
from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.pgn.sites import EVAL_FAULTS
from plymill.pipeline.query.filters import filter_condition
from plymill.pipeline.sampling.listed_games import ListedGames
from plymill.schemas.analysis import Analysis
from plymill.schemas.selection import FILTERS_BY_REASON, Bookmark, Filters, Selection
from plymill.schemas.tables import REJECTS, with_columns

_MOVE_COLUMNS = ["game_id", "san", "clock_seconds", "elapsed_seconds"]


def scan_runs(
    lake: Lake, selection: Selection, sampler: Sampler, cutoffs: CurrentCutoffs
) -> Iterator[Segment]:
    """A segment for each part, whose candidates carry the columns of `games`."""
    runs = [lake.state.runs[run] for run in selection.from_runs]
    values = {
        "conditions": _conditions(selection.filters, lake.state.analyses[runs[0].analysis]),
        "selected": SELECTED,
        "eval_faults": EVAL_FAULTS,
        "by_player": any(run.selection.sample_by == "player" for run in runs),
    }
    with closing(ListedGames(lake, runs)) as listed:
        for games, plies in listed.by_part(values):
            outcomes = games["outcome"].to_numpy().copy()
            passed = np.flatnonzero(outcomes == SELECTED)
            games = games.drop_columns("outcome").take(passed)
            sampler.cutoffs = cutoffs()
            sampled = _sampled(games, sampler)
            outcomes[passed[~sampled.is_sampled]] = NOT_SAMPLED
            games = with_columns(games.filter(sampled.is_wanted), sampler.columns(sampled))
            yield Segment(
                candidates=with_columns(games, {"text": _texts(games, plies)}),
                rejects=REJECTS.empty_table(),
                tally=tally_of(outcomes, sampled.cells),
                end=Bookmark(),  # compaction reorders the parts, so each call reads them all
                fraction=listed.share_read,
                sha256=None,
                players=sampler.players(sampled),
            )


def _conditions(filters: Filters, analysis: Analysis) -> dict[int, str]:
    """By the outcome of a game that fails."""
    conditions = {}
    for reason, names in FILTERS_BY_REASON.items():
        own = Filters(**{name: getattr(filters, name) for name in names})
        if own != Filters() and (reason, own.has_evals) != ("no_evals", False):
            conditions[OUTCOMES.index(reason)] = filter_condition(own, analysis)
    return conditions


def _sampled(games: pa.Table, sampler: Sampler) -> Sampled:
    speeds = np.array([SPEEDS.index(speed) for speed in games["speed"].to_pylist()], np.int64)
    ratings = (games[name].fill_null(0).to_numpy() for name in ("white_elo", "black_elo"))
    names = (games[color].to_pylist() for color in ("white", "black"))
    return sampler.sample(
        cells_of(speeds, *ratings),
        lambda: games["game_id"].cast(pa.binary()).to_pylist(),
        lambda: np.array([list(map(sampler.player_hash, side)) for side in names], np.uint64).T,
    )


def _texts(games: pa.Table, part_plies: bytes) -> pa.Array:
    """The start, moves and times of each game as PGN. The plies must be in the games' order."""
    texts, first = [], 0
    if games:
        plies = parquet.decode(part_plies, _MOVE_COLUMNS)
        plies = plies.filter(pc.is_in(plies["game_id"], games["game_id"]))
        for game in games.select(["variant", "start_fen", "ply_count"]).to_pylist():
            moves = plies.slice(first, game["ply_count"]).select(_MOVE_COLUMNS[1:])
            first += game["ply_count"]
            texts.append(_pgn(game, [column.to_pylist() for column in moves.columns]))
    return pa.array(texts, pa.string())


def _pgn(game: dict[str, Any], columns: Sequence[list[Any]]) -> str:
    tags = '[Variant "Chess960"]\n' * (game["variant"] == "chess960")
    tags += f'[FEN "{game["start_fen"]}"]\n'
    words = []
    for san, clock, elapsed in zip(*columns, strict=True):
        words.append(san)
        if clock is not None:
            words.append(
                f"{{ [%clk {clock // 3600:.0f}:{clock % 3600 // 60:02.0f}:{clock % 60:06.3f}] }}"
            )
        if elapsed is not None:
            words.append(f"{{ [%emt {elapsed:.9f}] }}")
    return f"{tags}\n{' '.join(words)} *"
