"""Games made of evals alone, as tables and as lakes."""

from dataclasses import dataclass, field, replace

import pyarrow as pa

from plymill.pipeline.grading.labels import label_plies
from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.analysis import Analysis
from plymill.schemas.tables import GAMES, PLIES


@dataclass(frozen=True)
class Mate:
    moves: int  # positive when White mates; 0 when the move mates


@dataclass(frozen=True)
class Ply:
    eval: int | Mate | None  # after the move, White's view
    legal_moves: int = 30
    is_book: bool = False
    is_best: bool | None = None
    clock: float | None = None
    elapsed: float | None = None
    phase: str = "middlegame"


@dataclass(frozen=True)
class Game:
    plies: tuple[Ply, ...]
    start: int | Mate | None = 15
    black_first: bool = False
    columns: dict = field(default_factory=dict)

    def color(self, ply):
        return "white" if (ply % 2 == 1) != self.black_first else "black"

    def mirrored(self):
        plies = tuple(replace(ply, eval=negated(ply.eval)) for ply in self.plies)
        return replace(
            self, plies=plies, start=negated(self.start), black_first=not self.black_first
        )


def negated(score):
    if isinstance(score, Mate):
        return Mate(-score.moves)
    return None if score is None else -score


def game(*plies, start=15, black_first=False, **columns):
    plies = tuple(ply if isinstance(ply, Ply) else Ply(ply) for ply in plies)
    return Game(plies, start, black_first, columns)


def _eval_columns(prefix, score):
    if isinstance(score, Mate):
        return {f"{prefix}_mate": score.moves}
    return {f"{prefix}_cp": score}


def tables(games, analysis="test", first=0):
    """`games` and `plies`. The ids are g00000, g00001 and so on."""
    game_rows, ply_rows = [], []
    for number, one in enumerate(games, first):
        key = {"analysis": analysis, "month": "2020-01", "game_id": f"g{number:05}"}
        usual = {"ply_count": len(one.plies), "variant": "standard", "increment_seconds": 0}
        game_rows.append(key | usual | _eval_columns("start_eval", one.start) | one.columns)
        ply_rows += [
            key
            | _eval_columns("eval", ply.eval)
            | {
                "ply": index,
                "color": one.color(index),
                "uci": "a1a2",
                "best_uci": {True: "a1a2", False: "h1h2", None: None}[ply.is_best],
                "legal_moves": ply.legal_moves,
                "is_book": ply.is_book,
                "clock_seconds": ply.clock,
                "elapsed_seconds": ply.elapsed,
                "lichess_phase": ply.phase,
            }
            for index, ply in enumerate(one.plies, 1)
        ]
    return pa.Table.from_pylist(game_rows, GAMES), pa.Table.from_pylist(ply_rows, PLIES)


def add_part(folder, games, analysis="test", first=0):
    """Commit games as one part of format 2, with no stored scores, and return the lake's folder."""
    change = Change(analyses=[Analysis(analysis, None, {})])
    part = new_name()
    game_rows, plies = tables(games, analysis, first)
    for name, rows in {"games": game_rows, "plies": label_plies(game_rows, plies)}.items():
        change.add(name, rows, analysis=analysis, month="2020-01", part=part)
    Lake.open(folder, create=True).commit(lambda _: change)
    return folder


def records(connection, query):
    return connection.sql(query).to_arrow_table().to_pylist()
