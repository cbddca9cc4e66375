"""The search of `bulk` and `fine`. test_evaluate.py has what it shares with the other searches."""

import chess
import numpy as np
import pytest

from plymill.workers.engine.identity import identify
from plymill.workers.engine.uci import Engine
from plymill.workers.model.replay import ReplayedGame
from plymill.workers.passes.evaluate import evaluate_games
from plymill.workers.passes.game import games_of
from plymill.workers.passes.presets import Search
from tests.harness.scripted_engine import faults_of, faulty_engine, other_engine
from tests.passes.shards import classics, game, rows_digest, shard

HANGS_THE_QUEEN = game(
    "queen", "e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O Be7 Re1 b5 Bb3 d6 Qe2 O-O Qxb5 axb5"
)


@pytest.fixture(scope="module", params=["system", "no model"])
def engine(request, stockfish, tmp_path_factory):
    if request.param == "no model":
        stockfish = other_engine(tmp_path_factory.mktemp("other"), stockfish, name="Stockfish 99")
    with Engine(stockfish) as engine:
        yield engine


def plies_of(engine, preset, *games):
    analysis = Search(preset).analysis(identify(engine))
    return evaluate_games(engine, analysis, *shard(*games)).plies.to_pylist()


def test_a_blunder_is_found_and_gets_the_most_nodes(engine):
    rows = plies_of(engine, "bulk", HANGS_THE_QUEEN)
    assert all(abs(row["eval_cp"]) < 150 for row in rows[:16])
    assert rows[16]["eval_cp"] < -400
    assert rows[17]["best_uci"] == "a6b5"
    assert rows[15]["nodes"] > 5 * np.median([row["nodes"] for row in rows[:10]])


def test_raw_scores_are_kept_beside_the_reconciled_ones(engine):
    rows = plies_of(engine, "bulk", HANGS_THE_QUEEN)
    assert all(row["raw_cp"] is not None and row["depth"] >= 1 for row in rows)
    assert any(row["raw_cp"] != row["eval_cp"] for row in rows)


@pytest.mark.slow
def test_fine_searches_several_times_as_much_as_bulk(engine):
    bulk, fine = (plies_of(engine, preset, *classics(1)) for preset in ("bulk", "fine"))
    assert sum(row["nodes"] for row in fine) > 3 * sum(row["nodes"] for row in bulk)


def test_a_game_with_no_moves_or_only_a_forced_one_is_graded(engine):
    forced = game("forced", "Kb8", "k7/8/1K6/8/8/8/8/7R b - - 0 1")
    [row] = plies_of(engine, "bulk", game("empty", ""), forced)
    assert row["eval_mate"] == 1


def test_a_crash_in_a_later_pass_changes_no_row(tmp_path, stockfish):
    faulty = faulty_engine(tmp_path, stockfish, on="go nodes 1400", fault="crash", times=1)
    with Engine(faulty) as disturbed, Engine(stockfish) as healthy:
        rows = [plies_of(each, "bulk", HANGS_THE_QUEEN) for each in (disturbed, healthy)]
    assert rows[0] == rows[1]
    assert faults_of(faulty)


def test_a_shortened_history_gives_the_same_position_and_keeps_its_repetitions():
    shuffle = " Nd4 Nd5 Nc6 Nc3" * 2
    repeats = game("repeats", f"e4 e5 Nc3 Nc6 a3 a6 b3 b6 h3 h5 Be2 h4 g4{shuffle}")
    for played in games_of(*shard(repeats, *classics(3))):
        positions = ReplayedGame(played).positions
        assert positions[-1].start_fen != chess.STARTING_FEN
        for position, whole in zip(positions, played.boards(), strict=True):
            board = chess.Board(position.start_fen)
            for move in position.moves:
                board.push_uci(move)
            assert (board.fen(), board.is_repetition(2)) == (whole.fen(), whole.is_repetition(2))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "preset", "games", "rows"),
    [
        (None, "bulk", 14, "7cc0976c3e1b"),
        (None, "fine", 2, "6953b9db2387"),
        ("Stockfish 99", "bulk", 4, "dc8503059234"),
        ("Stockfish 99", "fine", 1, "2f902b8fb0f5"),
    ],
)
def test_the_presets_give_the_rows_that_they_gave_when_they_were_named(
    tmp_path, stockfish, name, preset, games, rows
):
    """If this fails, the search has changed: it needs a new tag and new presets."""
    with Engine(other_engine(tmp_path, stockfish, name=name) if name else stockfish) as engine:
        if identify(engine).probe != "621eba6e5c05":
            pytest.skip("the rows were recorded with Stockfish 15.1")
        assert rows_digest(engine, preset, classics(games)) == rows
