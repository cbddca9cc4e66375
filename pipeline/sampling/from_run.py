"""Filtering and sampling the games of earlier runs, for `--from-run`."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.ingest.scan import CurrentCutoffs
from plymill.pipeline.ingest.selection.filters import NOT_SAMPLED, OUTCOMES, SELECTED, tally_of
from plymill.pipeline.ingest.selection.hash_sampler import SPEEDS, Sampled, Sampler, strata_of
from plymill.pipeline.ingest.selection.pool_strata import pools_of_games
from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.pgn.sites import EVAL_FAULTS
from plymill.pipeline.query.filters import filter_condition
from plymill.pipeline.sampling.candidates import PLAYED_COLUMNS, with_plies
from plymill.pipeline.sampling.listed_games import ListedGames
from plymill.schemas.analysis import Analysis
from plymill.schemas.records import Tally
from plymill.schemas.selection import FILTERS_BY_REASON, Filters, Selection
from plymill.schemas.tables import PLIES, with_columns

_IDS = ["white_id", "black_id"]


@dataclass(frozen=True)
class PartGames:
    """What one part gives."""

    games: pa.Table  # the selected ones, as `with_plies` makes them
    tally: Tally
    players: pa.Table
    share_read: float  # of all the runs' games


def scan_runs(
    lake: Lake, selection: Selection, sampler: Sampler, cutoffs: CurrentCutoffs
) -> Iterator[PartGames]:
    runs = [lake.state.runs[run] for run in selection.from_runs]
    needs_ids = bool(selection.filters.players or selection.by_player_id)
    values = {
        "conditions": _conditions(selection.filters, lake.state.analyses[runs[0].analysis]),
        "selected": SELECTED,
        "needs_ids": needs_ids,
        "eval_faults": EVAL_FAULTS,
        "by_player": any(run.selection.sample_by == "player" for run in runs),
    }
    with closing(ListedGames(lake, runs, needs_ids=needs_ids)) as listed:
        for games, plies in listed.by_part(values):
            outcomes = games["outcome"].to_numpy().copy()
            passed = np.flatnonzero(outcomes == SELECTED)
            games = games.drop_columns("outcome").take(passed)
            sampler.cutoffs = cutoffs()
            sampled = _sampled(games, sampler)
            games = games.drop_columns(_IDS if needs_ids else [])
            outcomes[passed[~sampled.is_sampled]] = NOT_SAMPLED
            games = with_columns(games.filter(sampled.is_wanted), sampler.columns(sampled))
            yield PartGames(
                with_plies(games, _plies_of(games, plies)),
                tally_of(outcomes, sampled.strata),
                sampler.players(sampled),
                listed.share_read,
            )


def _conditions(filters: Filters, analysis: Analysis) -> dict[int, str]:
    """Return the SQL condition of each filter, by the outcome of a game that fails it."""
    conditions = {}
    for reason, names in FILTERS_BY_REASON.items():
        own = Filters(**{name: getattr(filters, name) for name in names})
        if own != Filters() and (reason, own.has_evals) != ("no_evals", False):
            conditions[OUTCOMES.index(reason)] = filter_condition(own, analysis)
    return conditions


def _sampled(games: pa.Table, sampler: Sampler) -> Sampled:
    speeds = np.array([SPEEDS.index(speed) for speed in games["speed"].to_pylist()], np.int64)
    ratings = (games[name].fill_null(0).to_numpy() for name in ("white_elo", "black_elo"))

    def hashes(color: str) -> list[int]:
        names = games[color].to_pylist()
        ids = (
            games[f"{color}_id"].to_pylist()
            if _IDS[0] in games.column_names
            else [None] * len(names)
        )
        return list(map(sampler.id_hash, names, ids))

    return sampler.sample(
        sampler.with_pools(strata_of(speeds, *ratings), lambda: pools_of_games(games)),
        lambda: games["game_id"].cast(pa.binary()).to_pylist(),
        lambda: np.array([hashes("white"), hashes("black")], np.uint64).T,
    )


def _plies_of(games: pa.Table, part_plies: bytes) -> pa.Table:
    if not games:
        return PLIES.empty_table().select(PLAYED_COLUMNS)
    plies = parquet.decode(part_plies, ["game_id", *PLAYED_COLUMNS])
    return plies.filter(pc.is_in(plies["game_id"], games["game_id"])).drop_columns("game_id")
