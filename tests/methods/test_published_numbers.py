"""The numbers that the methods' publishers print, and worked examples of their rules."""

import csv
import io
import json

import pytest

import plymill
from plymill.pipeline.grading.catalog import built_in_methods, find_method
from plymill.pipeline.grading.labels import label_plies
from plymill.pipeline.grading.scores import score_games
from plymill.pipeline.grading.sensitivity import sensitivity_study
from plymill.pipeline.lake.lake import Lake
from tests.methods.games import Mate, Ply, add_part, game, records, tables

# ChessAnalysis, "Centipawn Loss and Accuracy: A 136-Case Study", version 1.0.0 (CC0).
LOSSES = (0, 25, 50, 100, 200, 400)
MATRIX = {
    -1000: (100.00, 100.00, 100.00, 100.00, 100.00, 100.00),
    -800: (100.00, 99.13, 97.45, 94.54, 90.20, 90.20),
    -500: (100.00, 96.38, 92.26, 85.26, 75.12, 64.05),
    -300: (100.00, 93.72, 87.27, 76.47, 61.20, 45.30),
    -100: (100.00, 91.56, 83.14, 69.03, 49.21, 29.39),
    0: (100.00, 91.17, 82.31, 67.24, 45.73, 24.18),
    100: (100.00, 91.40, 82.59, 67.24, 44.53, 21.09),
    300: (100.00, 93.39, 86.04, 72.28, 49.21, 21.09),
    500: (100.00, 96.07, 91.07, 80.97, 61.20, 29.39),
    800: (100.00, 98.97, 96.82, 92.12, 81.18, 54.75),
    1000: (100.00, 99.97, 98.86, 96.37, 90.20, 72.46),
}
CLIPPING = {(1200, 100): 100.00, (1100, 200): 96.37}
# For a loss of 100: win percent before and after, their difference, and accuracy.
EQUAL_LOSS = {
    -1000: (2.46, 2.46, 0.00, 100.00),
    -500: (13.69, 9.89, 3.80, 85.26),
    0: (50.00, 40.90, 9.10, 67.24),
    100: (59.10, 50.00, 9.10, 67.24),
    300: (75.11, 67.62, 7.49, 72.28),
    500: (86.31, 81.35, 4.96, 80.97),
    800: (95.01, 92.94, 2.07, 92.12),
    1000: (97.54, 96.49, 1.05, 96.37),
}


@pytest.fixture(scope="module")
def value(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    Lake.open(folder, create=True)
    connection = plymill.connect(folder)
    return lambda expression: connection.sql(f"SELECT {expression}").fetchall()[0][0]


def test_the_study_has_every_published_cell_for_both_colours(cli):
    printed = cli("sensitivity", "--method", "chessanalysis", "--format", "json").stdout
    rows = {(r["color"], r["before_cp"], r["lost_cp"]): r for r in json.loads(printed)}
    cells = {(cp, loss): row[i] for cp, row in MATRIX.items() for i, loss in enumerate(LOSSES)}
    assert len(json.loads(printed)) == 136
    for color in ("white", "black"):
        for case, accuracy in (cells | CLIPPING).items():
            assert round(rows[color, *case]["accuracy"], 2) == accuracy
        for cp, expected in EQUAL_LOSS.items():
            names = ("win_percent_before", "win_percent_after", "win_loss", "accuracy")
            assert tuple(round(rows[color, cp, 100][name], 2) for name in names) == expected


def test_the_study_runs_for_a_method_file(cli, tmp_path):
    (tmp_path / "harsh.toml").write_text("[move]\nbonus = 0")
    printed = cli("sensitivity", "--method-file", tmp_path / "harsh.toml", "--format", "csv").stdout
    rows = csv.DictReader(io.StringIO(printed))
    level = next(row for row in rows if (row["before_cp"], row["after_cp"]) == ("0", "-100"))
    assert (level["method"], round(float(level["accuracy"]), 2)) == ("harsh", 66.24)


def test_the_study_of_mq_gives_its_loss_index():
    rows = sensitivity_study(find_method("mq", built_in_methods())).to_pylist()
    row = next(row for row in rows if (row["before_cp"], row["after_cp"]) == (800, 700))
    assert round(row["loss_index"], 2) == 4.23


@pytest.mark.parametrize(
    ("expression", "printed"),
    [
        *(
            (f"win_percent({cp}, method := 'gchess')", percent)
            for cp, percent in {0: 50, 50: 54.6, 100: 59.1, 200: 67.6, 300: 75.1, 500: 86.3}.items()
        ),
        ("round(win_percent(0) - win_percent(-100))", 9),
        ("round(win_percent(500) - win_percent(400))", 5),
        ("move_accuracy(60, 60, 'gchess')", 100),
        ("move_accuracy(55, 54, 'gchess')", 96.6),
        ("move_accuracy(60, 55, 'gchess')", 80.8),
        ("move_accuracy(60, 50, 'gchess')", 64.6),
        ("move_accuracy(60, 40, 'gchess')", 41.0),
        ("move_accuracy(60, 20, 'gchess')", 15.9),
        ("win_percent(-100, method := 'chessblood')", 40.9),
        ("move_accuracy(win_percent(100), win_percent(-100), 'chessblood')", 43.5),
        ("win_percent(NULL, 3, 'chessblood')", 100),
        ("win_percent(NULL, -3, 'chessblood')", 0),
        ("win_percent(NULL, 3)", 97.5),
        ("clamped_cp(2000, method := 'chessblood')", 1500),
        ("move_accuracy(100, 0, 'pawnbook')", 1),
        ("win_percent(50, method := 'mq')", 54.5),
        ("win_percent(-250, method := 'mq')", 28.8),
        ("win_percent(1000, method := 'mq')", 97.4),
        ("win_percent(1001, method := 'mq')", 100),
    ],
)
def test_a_macro_gives_the_printed_figure(value, expression, printed):
    assert round(value(expression), 1) == printed


def test_an_unknown_eval_has_no_win_percent_or_accuracy(value):
    assert value("[win_percent(NULL), clamped_cp(NULL), move_accuracy(50, NULL)]") == [None] * 3


def test_lichess_game_accuracy():
    examples = [
        (game(15), None, None),
        (game(-900, -900), 10.6641, 100),
        (game(-900, 0), 10.6641, 11.4590),
        (game(*[15] * 20, -900), 46.8534, 100),
        (game(*[-135, 15] * 50), 55.0007, 55.0007),
    ]
    accuracies = score_games(*tables([one for one, *_ in examples]))["accuracy_lichess"].to_pylist()
    assert accuracies == pytest.approx([x for _, *both in examples for x in both], abs=5e-5)


@pytest.mark.slow
def test_chessbloods_worked_example_wherever_the_error_falls(tmp_path):
    games = [
        game(*[100] * (2 * move - 2), *[-100] * (62 - 2 * move), start=100) for move in range(4, 29)
    ]
    variants = {"unrounded": "two_means", "weighted": "weighted", "harmonic": "harmonic"}
    for name, mean in variants.items():
        text = f'extends = "chessblood"\n[game]\nmean = "{mean}"\ndecimals = false'
        (tmp_path / f"{name}.toml").write_text(text)
    files = [tmp_path / f"{name}.toml" for name in variants]
    connection = plymill.connect(add_part(tmp_path / "lake", games), method_files=files)

    assert connection.sql(
        """SELECT DISTINCT accuracy_chessblood, round(accuracy_unrounded, 3),
        round(accuracy_weighted, 3), round(accuracy_harmonic, 1), round(accuracy_pawnbook, 3)
        FROM player_games WHERE color = 'white'"""
    ).fetchall() == [(92.6, 92.632, 89.408, 95.9, 93.505)]
    assert connection.sql(
        """SELECT round(avg(accuracy), 1), round(max(win_loss), 1), max(label), sum(is_critical)
        FROM method_moves('chessblood') WHERE color = 'white' AND game_id = 'g00000'"""
    ).fetchall() == [(98.1, 18.2, "mistake", 1)]


def test_mq_follows_its_formula_and_pools_a_players_moves(tmp_path):
    games = [
        game(Ply(-250, legal_moves=28), start=50, white="ann"),
        game(*[Ply(0, legal_moves=28)] * 5, start=0, white="ann"),
        game(Ply(-900, legal_moves=1), white="ann"),
    ]
    connection = plymill.connect(add_part(tmp_path, games))
    rows = records(connection, "FROM player_games WHERE color = 'white' ORDER BY game_id")
    assert [row["loss_index"] for row in rows] == pytest.approx([51.47, 0, None], abs=0.005)
    assert round(rows[0]["total_weight"], 4) == 3.3673
    for source in ("players", "method_players('mq')"):
        (ann,) = records(connection, f"FROM {source}")
        assert (ann["games"], ann["loss_index"]) == (3, pytest.approx(51.47 / 4, abs=0.005))


def labels(column, cases):
    games = [game(after, start=before) for before, after, _ in cases]
    return label_plies(*tables(games))[column].to_pylist()


def test_lichess_judgements_at_their_edges():
    cases = [
        (0, -54, None),
        (0, -55, "inaccuracy"),
        (0, -110, "inaccuracy"),
        (0, -111, "mistake"),
        (0, -168, "mistake"),
        (0, -169, "blunder"),
        (1000, 700, None),
        (5000, 700, "inaccuracy"),  # only because the evals are not clamped
        (-1000, Mate(-2), "inaccuracy"),
        (-999, Mate(-2), "mistake"),
        (-701, Mate(-2), "mistake"),
        (-700, Mate(-2), "blunder"),
        (Mate(2), 1000, "inaccuracy"),
        (Mate(2), 999, "mistake"),
        (Mate(2), 701, "mistake"),
        (Mate(2), 700, "blunder"),
        (Mate(2), Mate(-5), "blunder"),
        (Mate(2), Mate(9), None),
        (Mate(-9), Mate(-1), None),
        (Mate(1), Mate(0), None),
        (0, Ply(-500, is_best=True), None),
        (10**9, -(10**9), "blunder"),
    ]
    assert labels("judgement", cases) == [label for *_, label in cases]


def test_pawnbook_classes_at_their_edges():
    cases = [
        (0, Ply(-60, is_best=True), "best"),
        (0, -24, "great"),
        (0, -25, "good"),
        (0, -49, "good"),
        (0, -50, "ok"),
        (0, -110, "ok"),
        (0, -111, "inaccuracy"),
        (0, -230, "inaccuracy"),
        (0, -231, "mistake"),
        (0, -376, "mistake"),
        (0, Ply(-377, is_best=True), "blunder"),
        (3000, 1000, "great"),
        (Mate(1), Mate(0), "great"),
        (None, 0, None),
    ]
    assert labels("classification", cases) == [label for *_, label in cases]


def test_acpl_floors_gains_clamps_mates_and_ignores_the_mating_move():
    games = [game(Mate(-1), Mate(0), start=Mate(3)), game(115, 115, 65), game()]
    rows = score_games(*tables(games)).select(["acpl", "moves", "eval_coverage"]).to_pylist()
    assert [tuple(row.values()) for row in rows] == [
        (2000, 1, 1),
        (None, 1, 1),
        (25, 2, 1),
        (0, 1, 1),
        (None, 0, None),
        (None, 0, None),
    ]


def test_gchess_puts_fischer_ahead_of_byrne(sample_lake):
    (black, _), (white, _) = (
        plymill.connect(sample_lake)
        .sql(
            """SELECT accuracy_gchess, color FROM player_games JOIN games USING (game_id)
            WHERE white LIKE '%Byrne%' AND black LIKE '%Fischer%' ORDER BY color"""
        )
        .fetchall()
    )
    assert black > white
