"""The shipped metrics against computations from PGN with python-chess."""

import io
import itertools
import statistics

import chess.engine
import chess.pgn
import pytest

import plymill
from tests.conftest import SAMPLE
from tests.harness import league

pytestmark = pytest.mark.slow

MATES = """[Site "https://lichess.org/mates000"]
[Result "1-0"]

1. e4 { [%eval 0.3] } e5 { [%eval 0.2] } 2. Qh5 { [%eval -12.5] } Nc6 { [%eval -0.3] }
3. Bc4 { [%eval #-4] } Nf6 { [%eval #1] } 4. Qxf7# 1-0

"""


def mover_scores(game, color):
    """Give each of a side's moves with its scores before and after, from the mover's view."""
    scores = [chess.engine.PovScore(chess.engine.Cp(15), chess.WHITE)]
    scores += [node.eval() for node in game.mainline()]
    for ply, (before, after) in enumerate(itertools.pairwise(scores), 1):
        if ply % 2 == color and before:
            is_mate = ply == len(scores) - 1 and game.end().board().is_checkmate()
            after = chess.engine.MateGiven if is_mate else after and after.pov(color)
            if after:
                yield ply, before.pov(color), after


def clamped(score):
    return max(min(score.score(mate_score=100_000), 1000), -1000)


def mean(values):
    return statistics.mean(values) if values else None


def expected(game, color):
    moves = list(mover_scores(game, color))
    counted = [
        (ply, clamped(before), clamped(after), max(clamped(before) - clamped(after), 0))
        for ply, before, after in moves
        if after != chess.engine.MateGiven
    ]
    losses = [loss for *_, loss in counted]
    return {
        "acpl_first_15": mean([loss for ply, _, _, loss in counted if ply <= 30]),
        # Lichess's curve reaches 90% between 596 and 597 centipawns.
        "acpl_undecided": mean([loss for _, before, _, loss in counted if abs(before) < 597]),
        "loss_deviation": statistics.stdev(losses) if len(losses) > 1 else None,
        "guid_bratko": mean(
            [loss for ply, a, b, loss in counted if ply >= 23 and min(abs(a), abs(b)) <= 200]
        ),
        "missed_points": sum(
            before.wdl(model="sf19").expectation() - after.wdl(model="sf19").expectation()
            for _, before, after in moves
        )
        if moves
        else None,
    }


def check_against_python_chess(text, folder):
    (folder / "games.pgn").write_text(text)
    plymill.grade(folder / "games.pgn", folder / "lake", evals="embedded", jobs=1)
    lines = io.StringIO(text)
    games = {
        game.headers["Site"][-8:]: game for game in iter(lambda: chess.pgn.read_game(lines), None)
    }
    names = list(expected(next(iter(games.values())), chess.WHITE))
    with plymill.connect(folder / "lake", metrics=names) as connection:
        query = f"SELECT game_id, color = 'white', {', '.join(names)} FROM player_games"
        rows = connection.sql(query).fetchall()
    assert len(rows) == 2 * len(games)
    for game_id, color, *values in rows:
        found = dict(zip(names, values, strict=True))
        assert found == pytest.approx(expected(games[game_id], color), abs=1e-9), game_id


def test_those_on_losses_in_made_up_games(tmp_path):
    check_against_python_chess(MATES + "".join(g.text for g in league.season()[:30]), tmp_path)


def test_those_on_losses_in_real_games(test_data, tmp_path):
    check_against_python_chess((test_data / "dumps/2026-06_evals.pgn").read_text(), tmp_path)


def spy_counts(evals, n):
    """Say whether PGN-Spy counts a position for Tn, from its moves' evals by rank."""
    if abs(evals[0]) > 200 or len(evals) <= n:
        return False
    return all(
        evals[k - 1] - evals[k] <= 50 and evals[0] - evals[k] <= 100 for k in range(1, n + 1)
    )


def test_pgn_spys_rates_from_the_engines_top_moves(stockfish, tmp_path):
    lake, search = tmp_path / "lake", {"engine": stockfish, "jobs": 1}
    plymill.grade(SAMPLE, lake, nodes=500, top_moves=4, top_moves_nodes=500, **search)
    positions = """
        SELECT game_id, ply, list(coalesce(eval_cp, 10000 * eval_mate) ORDER BY rank),
            min(rank) FILTER (is_played)
        FROM top_moves WHERE ply > 20 GROUP BY ALL"""
    with plymill.connect(lake, metrics=["t1", "t2", "t3"]) as connection:
        searched = connection.sql(positions).fetchall()
        found = connection.sql("SELECT game_id, color, t1, t2, t3 FROM player_games").fetchall()
    for game, color, *rates in found:
        sign = 1 if color == "white" else -1
        own = [
            ([sign * cp for cp in evals], rank or 5)
            for game_id, ply, evals, rank in searched
            if game_id == game and ply % 2 == (color == "white")
        ]
        wanted = [mean([rank <= n for cps, rank in own if spy_counts(cps, n)]) for n in (1, 2, 3)]
        assert rates == pytest.approx(wanted)
    assert len({t3 for *_, t3 in found}) > 5
    compared = plymill.compare(lake, metrics=["engine_match_rate"], tables="distributions")
    assert "engine_match_rate" in compared.tables["distributions"]["metric"].to_pylist()
