"""Comparing a game with the copy that the lake has, and bringing that copy up to date.

A game may be seen in progress, or without its evals or clocks, before it is seen whole.
"""

import enum
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.index import GameIndex, first_of_each
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.parts import in_game_order
from plymill.pipeline.lake.rewriting import MOVED, add_layers, relist, take_out
from plymill.pipeline.lake.sides import COLORS, tag_values
from plymill.pipeline.pgn.lines import Mask, runs, starts_of
from plymill.schemas.analysis import Analysis
from plymill.schemas.players import fide_id
from plymill.schemas.tables import GAMES, PLIES, conform, with_columns

_SEARCHED_OF_GAMES = ("start_eval_cp", "start_eval_mate")
_SEARCHED_OF_PLIES = ("eval_cp", "eval_mate", "best_uci", "raw_cp", "raw_mate", "depth", "nodes")
# Evals and best moves decide which moves are errors, and ratings which model of Maia is asked.
_LAYERS_READ_OF_GAMES = (*_SEARCHED_OF_GAMES, "white_elo", "black_elo")
_LAYERS_READ_OF_PLIES = ("eval_cp", "eval_mate", "best_uci")
_PROVENANCE = ("dump", "dump_id", "byte_offset", "text_hash")


class Copy(enum.IntEnum):
    """A game, beside the stored one with its id."""

    OTHER_GAME = enum.auto()  # neither's moves begin with the other's
    NO_FULLER = enum.auto()
    MORE_DETAILS = enum.auto()  # the same moves and result, so a search would find the same
    MORE_PLAY = enum.auto()  # more moves, or a result that the stored one lacks


@dataclass(frozen=True)
class GamesWithPlies:
    """Some games with their plies, which are in the order of the games."""

    games: pa.Table
    plies: pa.Table

    def take(self, places: np.typing.ArrayLike) -> "GamesWithPlies":
        counts = self.games["ply_count"].to_numpy().astype(np.int64)
        places = np.asarray(places, np.int64)
        plies = self.plies.take(runs(starts_of(counts)[places], counts[places]))
        return GamesWithPlies(self.games.take(places), plies)

    def where(self, mask: Mask) -> "GamesWithPlies":
        return self.take(np.flatnonzero(mask))

    def per_game(self, values: pa.ChunkedArray) -> pa.Array:
        """A value for each ply, as a list for each game."""
        ends = np.cumsum(self.games["ply_count"].to_numpy(), dtype=np.int32)
        return pa.ListArray.from_arrays(np.append(np.int32(0), ends), values.combine_chunks())


def stored_rows(lake: Lake, index: GameIndex, analysis: str, games: pa.Table) -> GamesWithPlies:
    """The lake's rows of `games` (`game_id`, `date`), in their order. It must have them all."""
    parts = {part.id: part for part in lake.state.parts(analysis)}
    found = [GAMES.empty_table()], [PLIES.empty_table()]
    for file, own in index.matches(lake.state.files_of("games", analysis), games, GAMES.names):
        plies = lake.read(parts[file.part].plies, PLIES.names)
        found[0].append(conform(own, GAMES))
        found[1].append(plies.filter(pc.is_in(plies["game_id"], own["game_id"])))
    rows = GamesWithPlies(*map(pa.concat_tables, found))
    return rows.take(pc.index_in(games["game_id"], rows.games["game_id"]).to_numpy())


def compare_copies(
    analysis: Analysis, new: GamesWithPlies, stored: GamesWithPlies
) -> np.typing.NDArray[np.int64]:
    """A Copy for each game. The two are in the same order."""
    verdicts = []
    pairs = zip(_summaries(analysis, new), _summaries(analysis, stored), strict=True)
    for (our_moves, ours), (their_moves, theirs) in pairs:
        if not (our_moves.startswith(their_moves) or their_moves.startswith(our_moves)):
            verdicts.append(Copy.OTHER_GAME)
        elif ours <= theirs:
            verdicts.append(Copy.NO_FULLER)
        else:
            verdicts.append(Copy.MORE_DETAILS if ours[:2] == theirs[:2] else Copy.MORE_PLAY)
    return np.array(verdicts, np.int64)


def _summaries(analysis: Analysis, rows: GamesWithPlies) -> list[tuple[str, tuple[int, ...]]]:
    """Each game's start and moves as text, then counts of how complete it is, by priority."""
    games, plies = rows.games, rows.plies
    lines = pc.binary_join(rows.per_game(plies["uci"]), " ").to_pylist()
    texts = [
        f"{fen}: {line} " if line else f"{fen}: "
        for fen, line in zip(games["start_fen"].to_pylist(), lines, strict=True)
    ]
    ends = np.cumsum(games["ply_count"].to_numpy(), dtype=np.int64)

    def count(*columns: str) -> list[int]:
        known = sum(plies[name].is_valid().to_numpy() for name in columns)
        through = np.append(0, np.cumsum(known))[ends]
        counts: list[int] = np.diff(through, prepend=0).tolist()
        return counts

    evals = [] if analysis.engine else [count("eval_cp", "eval_mate"), count("best_uci")]
    counts = [
        games["ply_count"].to_pylist(),
        games["result"].is_valid().to_pylist(),
        *evals[:1],
        count("clock_seconds", "elapsed_seconds"),
        pc.map_lookup(games["tags"], "WhiteAccuracy", "last").is_valid().to_pylist(),
        games["rated"].is_valid().to_pylist(),
        *evals[1:],
        *(games[name].is_valid().to_pylist() for name in ("date", "white_elo", "black_elo")),
        *([bool(fide_id(tag)) for tag in tag_values(games, f"{c}fideid")] for c in COLORS),
    ]
    return list(zip(texts, zip(*counts, strict=True), strict=True))


def differs(analysis: Analysis, new: GamesWithPlies, stored: GamesWithPlies) -> Mask:
    """Whether a new reading of the same moves gives other rows, apart from where it was read."""
    ignored = [*_PROVENANCE, "analysis", *(_SEARCHED_OF_GAMES if analysis.engine else ())]
    read = [
        "clock_seconds",
        "elapsed_seconds",
        *(() if analysis.engine else ("eval_cp", "eval_mate")),
    ]
    ours, theirs = (
        zip(
            rows.games.drop_columns(ignored).to_pylist(),
            *(rows.per_game(rows.plies[name]).to_pylist() for name in read),
            strict=True,
        )
        for rows in (new, stored)
    )
    return np.array([a != b for a, b in zip(ours, theirs, strict=True)], bool)


def update_games(
    lake: Lake, analysis: Analysis, new: GamesWithPlies, stored: GamesWithPlies
) -> Change:
    """Store a new reading of games with the same moves. Their searches are kept.

    So are their layers, unless the new reading would give them other rows.
    """
    from plymill.pipeline.grading.labels import marked_plies  # these load DuckDB
    from plymill.pipeline.grading.merge import parts_of

    games, plies = (
        conform(new.games, GAMES, analysis=analysis.name),
        conform(new.plies, PLIES, analysis=analysis.name),
    )
    if analysis.engine:
        games = with_columns(games, {name: stored.games[name] for name in _SEARCHED_OF_GAMES})
        plies = with_columns(plies, {name: stored.plies[name] for name in _SEARCHED_OF_PLIES})
    moved = _moved(stored.games, games)
    # A game that a better id shows to be in the lake twice only loses its old copy.
    files = lake.state.files_of("games", analysis.name)
    others = GameIndex(lake).stored(files, games, pa.schema([GAMES.field("game_id")]))["game_id"]
    others = others.filter(pc.invert(pc.is_in(others, moved["old_id"])))
    keep = pc.unique(games["game_id"].filter(pc.invert(pc.is_in(games["game_id"], others))))
    change = Change()
    layers = take_out(lake, change, analysis.name, stored.games)
    if len(keep):
        plies = marked_plies(analysis, games, plies)
        ordered = in_game_order(games, plies, pa.chunked_array([keep]))
        added = parts_of(analysis.name, *ordered, _cpu_per_ply(lake, analysis.name))
        change.added += added.added
        change.layers += [layer for layer in added.layers if layer.key not in lake.state.layers]
        pairs = zip(_layer_inputs(GamesWithPlies(games, plies)), _layer_inputs(stored), strict=True)
        layers_hold = pa.array([ours == theirs for ours, theirs in pairs])
        staying = moved.filter(layers_hold).filter(pc.field("game_id").isin(keep))
        staying = staying.filter(first_of_each(staying["game_id"]))
        add_layers(
            change, analysis.name, layers, staying, {f.month: f.part for f, _ in added.added}
        )
    relist_changed(lake, change, analysis.name, stored.games, games)
    return change


def _moved(stored: pa.Table, games: pa.Table) -> pa.Table:
    new = games.select(["game_id", "month", "date", "text_hash"])
    return pa.table([stored["game_id"], stored["date"], *new.columns], schema=MOVED)


def _layer_inputs(rows: GamesWithPlies) -> list[tuple[object, ...]]:
    """List for each game all that its layers depend on, apart from the moves."""
    of_games = (rows.games[name].to_pylist() for name in _LAYERS_READ_OF_GAMES)
    of_plies = (rows.per_game(rows.plies[name]).to_pylist() for name in _LAYERS_READ_OF_PLIES)
    return list(zip(*of_games, *of_plies, strict=True))


def relist_changed(
    lake: Lake, change: Change, analysis: str, stored: pa.Table, games: pa.Table
) -> None:
    keys = (rows.select(["game_id", "month", "date"]).to_pylist() for rows in (stored, games))
    has_changed = pa.array([old != new for old, new in zip(*keys, strict=True)], pa.bool_())
    relist(lake, change, analysis, _moved(stored, games).filter(has_changed))


def _cpu_per_ply(lake: Lake, analysis: str) -> float:
    parts = lake.state.parts(analysis)
    return sum(p.games.cpu_seconds for p in parts) / max(sum(p.plies.rows for p in parts), 1)
