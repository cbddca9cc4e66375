"""The SQL against a plain reading of the rules, on generated games.

Planning a query costs far more than running it on one game, so all games go through at once.
"""

import itertools
import math
import random

import duckdb
import pytest

import plymill
from plymill.api.querying import export_script
from plymill.pipeline.grading.catalog import BUILT_IN_NAMES
from plymill.pipeline.grading.labels import label_plies
from plymill.pipeline.grading.scores import score_games
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.upgrade.parts import upgrade_parts
from tests.methods import reference
from tests.methods.games import Game, Mate, Ply, add_part, records, tables

PHASES = ("opening", "middlegame", "endgame")
EDGES = [sign * cp for cp in (0, 700, 701, 999, 1000, 1001, 1500, 1501, 20000) for sign in (1, -1)]


def random_game(rng):
    length = rng.choice([rng.randrange(5), rng.randrange(25), rng.randrange(15, 100)])
    gaps, swing = rng.choice([0, 0, 0.03, 0.3]), rng.choice([0, 3, 40, 150, 400])
    stop = rng.choice([length, length, length, rng.randint(0, length)])
    book, has_engine = rng.randrange(8), rng.random() < 0.6
    middle, end = sorted(rng.randrange(length + 10) for _ in range(2))
    cp, plies = rng.randint(-50, 50), []
    for ply in range(1, length + 1):
        cp = rng.choice(EDGES) if swing > 100 and rng.random() < 0.1 else cp
        cp += round(rng.gauss(0, swing)) * rng.randrange(2)
        score = Mate(rng.choice([-9, -1, 1, 4])) if swing > 3 and rng.random() < 0.08 else cp
        score = None if rng.random() < gaps or ply > stop else score
        plies.append(
            Ply(
                Mate(0) if ply == length and rng.random() < 0.3 else score,
                legal_moves=rng.choice([1, 2, rng.randint(3, 60), 30]),
                is_book=ply <= book,
                is_best=rng.random() < 0.4 if has_engine else None,
                elapsed=rng.choice([None, 0.0, 0.39, 0.4, 7.0]),
                phase=PHASES[(ply >= middle) + (ply >= end)],
            )
        )
    start = rng.choice([15, 15, 15, None, -320, Mate(2), Mate(-3)])
    return Game(tuple(plies), start, black_first=rng.random() < 0.3)


@pytest.fixture(scope="module")
def games():
    rng = random.Random(1956)
    return [random_game(rng) for _ in range(400)]


@pytest.fixture(scope="module", params=["current format", "older format"])
def lake(games, tmp_path_factory, request):
    lake = add_part(tmp_path_factory.mktemp("generated"), games)
    if request.param == "current format":
        upgrade_parts(Lake.open(lake))
    return lake


@pytest.fixture(scope="module")
def connection(lake):
    return plymill.connect(lake)


def assert_agree(row, expected):
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-8), row


def game_of(games, row):
    return games[int(row["game_id"][1:])]


@pytest.mark.parametrize("method", BUILT_IN_NAMES)
@pytest.mark.slow
def test_every_move_is_graded_by_the_rules(method, games, connection):
    rows = records(connection, f"FROM method_moves('{method}') ORDER BY game_id, ply")
    expected = [move for game in games for move in reference.moves(method, game)]
    names = ["loss_index" if method == "mq" else "accuracy", "cp_loss", "counted", "label"]
    assert [row[name] for row in rows for name in [*names, "is_critical"]] == pytest.approx(
        [x for m in expected for x in (m.score, m.cp_loss, m.counted, m.label, m.critical)],
        abs=1e-9,
    )


@pytest.mark.parametrize("method", BUILT_IN_NAMES)
@pytest.mark.slow
def test_every_game_is_scored_by_the_rules(method, games, connection):
    rows = records(connection, f"FROM method_scores('{method}')")
    assert len(rows) == 2 * len(games)
    expected = [reference.scores(method, game) for game in games]
    for row in rows:
        assert_agree(row, game_of(expected, row)[row["color"]])


@pytest.mark.slow
@pytest.mark.parametrize("method", ["lichess", "chessblood", "pawnbook"])
def test_every_phase_is_scored_as_a_game_of_its_own(method, games, connection):
    rows = records(connection, f"FROM method_phases('{method}')")
    played = {
        (number, ply.phase, game.color(index))
        for number, game in enumerate(games)
        for index, ply in enumerate(game.plies, 1)
    }
    assert len(rows) == len(played)
    for row in rows:
        expected = reference.scores(method, game_of(games, row), row["lichess_phase"])
        assert_agree(row, expected[row["color"]])


@pytest.mark.slow
def test_player_games_holds_each_methods_own_scores(games, connection):
    methods = ("lichess", "gchess", "chessblood", "pawnbook")
    expected = [{m: reference.scores(m, game) for m in (*methods, "mq")} for game in games]
    for row in records(connection, "FROM player_games"):
        game, color = game_of(games, row), row["color"]
        by = {method: sides[color] for method, sides in game_of(expected, row).items()}
        endgame = reference.scores("lichess", game, "endgame")[color]
        assert_agree(
            row,
            {f"accuracy_{method}": by[method]["accuracy"] for method in methods}
            | {name: by["lichess"][name] for name in ("acpl", "mean_win_loss", "mistakes")}
            | {
                "loss_index": by["mq"]["loss_index"],
                "pawnbook_mistakes": by["pawnbook"]["mistakes"],
                "endgame_accuracy_lichess": endgame["accuracy"],
            },
        )


def test_moves_are_lichess_s_method_moves_bit_for_bit(connection):
    general = "SELECT * EXCLUDE (loss_index, is_critical) FROM method_moves('lichess')"
    assert records(connection, "FROM moves ORDER BY game_id, ply") == records(
        connection, f"{general} ORDER BY game_id, ply"
    )


def test_the_opponents_loss_is_that_of_the_ply_before(connection):
    rows = records(connection, "FROM moves ORDER BY game_id, ply")
    assert sum(bool(row["opponent_win_loss"]) for row in rows) > 1000
    for before, row in itertools.pairwise(rows):
        expected = (before["cp_loss"], before["win_loss"]) if row["ply"] > 1 else (None, None)
        assert (row["opponent_cp_loss"], row["opponent_win_loss"]) == expected


def test_a_players_highest_and_lowest_win_percent_span_all_evaluated_positions(games, connection):
    def for_white(score, mover):
        if not isinstance(score, Mate):
            return max(-1000, min(1000, score))
        return 1000 if (score.moves > 0 if score.moves else mover == "white") else -1000

    for row in records(connection, "FROM player_games"):
        game = game_of(games, row)
        scores = [(ply.eval, game.color(number)) for number, ply in enumerate(game.plies, 1)]
        expected = dict.fromkeys(["min_win_percent", "max_win_percent"])
        if any(score not in (None, Mate(0)) for score, _ in scores):
            sign = 1 if row["color"] == "white" else -1
            cps = [
                sign * for_white(*each)
                for each in [(game.start, None), *scores]
                if each[0] is not None
            ]
            percents = [100 / (1 + math.exp(-0.00368208 * cp)) for cp in cps]
            expected = {"min_win_percent": min(percents), "max_win_percent": max(percents)}
        assert_agree(row, expected)


def test_stored_labels_follow_the_rules(games):
    labelled = label_plies(*tables(games))
    for column, method in [("judgement", "lichess"), ("classification", "pawnbook")]:
        expected = [move.label for game in games for move in reference.moves(method, game)]
        assert labelled[column].to_pylist() == expected


def test_colour_mirrored_games_score_alike(games):
    by_color = ["color", "skill"]  # what people usually lose depends on their colour
    rows = score_games(*tables(games)).drop_columns(by_color).to_pylist()
    mirrored = score_games(*tables([game.mirrored() for game in games])).drop_columns(by_color)
    assert mirrored.take([index ^ 1 for index in range(len(rows))]).to_pylist() == rows


@pytest.mark.slow
def test_a_score_does_not_depend_on_the_other_games_of_its_part(games, monkeypatch):
    game_rows, plies = tables(games)
    together = score_games(game_rows, plies)
    monkeypatch.setattr("plymill.pipeline.grading.batch._BATCH_PLIES", len(plies) // 2)
    reordered = score_games(game_rows.sort_by([("game_id", "descending")]), plies)
    assert reordered.sort_by([("game_id", "ascending"), ("color", "descending")]) == together


@pytest.mark.parametrize("scores", ["method_phases('chessblood')", "method_scores('pawnbook')"])
def test_sorted_windows_on_many_threads_give_the_stored_scores_bit_for_bit(
    scores, lake, connection
):
    shell = duckdb.connect(config={"threads": 3})
    shell.execute(export_script(lake))
    query = f"FROM {scores} ORDER BY ALL"
    assert records(shell, query) == records(connection, query)
