"""From the text of games to their rows. Each is replayed whole, or rejected with a reason."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from plymill.pipeline.pgn.careful_replay import replay_carefully
from plymill.pipeline.pgn.fast_replay import replay_quickly
from plymill.pipeline.pgn.game import Game, open_game
from plymill.pipeline.pgn.game_rows import berserk_sides, game_result, game_rows, signatures
from plymill.pipeline.pgn.lines import Lines, runs, starts_of
from plymill.pipeline.pgn.ply_rows import ply_rows
from plymill.pipeline.pgn.rejects import UnreadableGameError, reject_rows
from plymill.schemas.tables import GAMES, PLIES

# Enough to spread the fixed cost of array operations, and few enough to stay in the CPU's cache.
_BATCH_CHARACTERS = 3_000_000


@dataclass(frozen=True)
class Replayed:
    games: pa.Table
    plies: pa.Table  # in the order of `games`
    rejects: pa.Table
    refused: list[int]  # the places of those among the candidates


@dataclass(frozen=True)
class Played:
    """What happened in a game, the same however it was written."""

    signature: bytes  # the starting position and the moves
    result: str | None
    ply_count: int


def replay_games(candidates: pa.Table, *, embedded_evals: bool) -> Replayed:
    """Fill every column that needs no engine, book or labels, keeping the candidates' order."""
    refused: dict[int, UnreadableGameError] = {}
    order: list[int] = []
    game_tables, ply_tables = [GAMES.empty_table()], [PLIES.empty_table()]
    provenance = candidates.drop_columns("text")
    for games, lines in _replay(candidates["text"].to_pylist(), refused):
        own = provenance.take(lines.games)
        game_tables.append(game_rows(own, games, lines, embedded_evals=embedded_evals))
        ply_tables.append(ply_rows(own, games, lines, embedded_evals=embedded_evals))
        order += lines.games
    games_table, plies = pa.concat_tables(game_tables), pa.concat_tables(ply_tables)
    if order != sorted(order):
        ranks = np.argsort(order)
        counts = games_table["ply_count"].to_numpy().astype(np.int64)
        games_table = games_table.take(ranks)
        plies = plies.take(runs(starts_of(counts)[ranks], counts[ranks]))
    indexes = sorted(refused)
    rejects = reject_rows(
        candidates.take(pa.array(indexes, pa.int64())),
        [refused[index].reason for index in indexes],
        [refused[index].detail for index in indexes],
    )
    return Replayed(games_table, plies, rejects, indexes)


def play_games(texts: Sequence[str]) -> list[Played | None]:
    """Replay each game, and give None for one that would be refused."""
    played: list[Played | None] = [None] * len(texts)
    for games, lines in _replay(texts, {}):
        for at, signature in enumerate(signatures(games, lines)):
            ply_count = int(lines.ply_counts[at])
            result, _ = game_result(games[at], lines.facts[at], ply_count)
            played[lines.games[at]] = Played(signature, result, ply_count)
    return played


def has_berserk(texts: Sequence[str]) -> list[bool]:
    """Say for each game whether a player went berserk."""
    found = [False] * len(texts)
    for games, lines in _replay(texts, {}):
        white, black = (side.to_pylist() for side in berserk_sides(games, lines))
        for index, *sides in zip(lines.games, white, black, strict=True):
            found[index] = any(sides)
    return found


def _replay(
    texts: Sequence[str], refused: dict[int, UnreadableGameError]
) -> Iterator[tuple[list[Game], Lines]]:
    for batch in _batches(texts, refused):
        if (quick := replay_quickly(batch)) and quick.games:
            yield [batch.pop(index) for index in quick.games], quick
        lines, errors = replay_carefully(batch)
        refused |= errors
        if lines.games:
            yield [batch[index] for index in lines.games], lines


def _batches(
    texts: Sequence[str], refused: dict[int, UnreadableGameError]
) -> Iterator[dict[int, Game]]:
    batch: dict[int, Game] = {}
    characters = 0
    for index, text in enumerate(texts):
        try:
            batch[index] = open_game(text)
        except UnreadableGameError as error:
            refused[index] = error.with_traceback(None)
        characters += len(text)
        if characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = {}, 0
    yield batch
