"""The search of `bulk`, `fine` and `standard`. test_evaluate.py has what other searches share."""

import chess
import numpy as np
import pytest
from msgspec.structs import replace

from plymill.workers.engine.identity import identify
from plymill.workers.engine.uci import Engine
from plymill.workers.model.network import OUTPUTS, Outputs
from plymill.workers.model.replay import ReplayedGame
from plymill.workers.passes.adaptive import weighed_errors
from plymill.workers.passes.evaluate import evaluate_games
from plymill.workers.passes.game import games_of
from plymill.workers.passes.presets import BUDGETS, Search
from tests.harness.scripted_engine import faults_of, faulty_engine
from tests.passes.shards import classics, game, rows_digest, shard

HANGS_THE_QUEEN = game(
    "queen", "e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O Be7 Re1 b5 Bb3 d6 Qe2 O-O Qxb5 axb5"
)


@pytest.fixture(scope="module")
def engine(stockfish):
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
def test_each_budget_searches_several_times_as_much_as_the_one_before(engine):
    bulk, fine, standard = (
        sum(row["nodes"] for row in plies_of(engine, preset, HANGS_THE_QUEEN, *classics(1)))
        for preset in ("bulk", "fine", "standard")
    )
    assert 3 * bulk < fine < standard / 2


def test_the_same_error_weighs_more_in_a_cleaner_game_up_to_a_limit():
    plan = replace(BUDGETS["bulk"], clean_losses=(1.0, 2.0))
    outputs = np.zeros((OUTPUTS, 41))
    outputs[Outputs._fields.index("loss_stretch")] = 1  # so that the scores stay as they are

    def weight(loss_of_each_move):
        scores = np.zeros((7, 41))
        scores[0], scores[1] = loss_of_each_move / 100, loss_of_each_move / 50
        return weighed_errors(plan, outputs, scores)[0]

    assert [weight(loss) for loss in (5, 2, 1.6, 1, 0)] == pytest.approx([1, 1, 1.5625, 4, 4])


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
    ("preset", "games", "rows"), [("bulk", 14, "627eb8b639b5"), ("fine", 1, "bd7548eb3311")]
)
def test_the_presets_give_the_rows_that_they_gave_when_they_were_named(engine, preset, games, rows):
    """If this fails, the search has changed, and existing analyses would change their meaning."""
    if identify(engine).probe != "621eba6e5c05":
        pytest.skip("the rows were recorded with Stockfish 15.1")
    assert rows_digest(engine, preset, classics(games)) == rows
