"""Expressions that are NULL, rare, constant or huge."""

from dataclasses import replace

import pytest

import plymill
from tests.harness import league
from tests.studies.estimate.answers import figures, rows_of


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ({"expression": "judgement = 'blunder'"}, "avg(is_blunder::INT)"),
        (
            {"expression": "100 * (moves.label <> 'blunder')::INT"},
            "100 - 100 * avg(is_blunder::INT)",
        ),
        ({"expression": "judgement IS NULL"}, "avg((judgement IS NULL)::INT)"),
        (
            {"expression": "cp_loss", "only": "judgement <> 'blunder'"},
            "avg(cp_loss) FILTER (NOT is_blunder)",
        ),
    ],
)
def test_a_move_without_an_error_label_counts_as_a_move(lake, question, expected):
    [(mean,)] = rows_of(lake, f"SELECT {expected} FROM moves")
    found = figures(plymill.estimate(lake, of="moves", **question))
    assert found["all"]["value"] == pytest.approx(mean)


def test_moves_without_an_error_label_are_no_unknown_group(lake):
    found = figures(plymill.estimate(lake, "cp_loss", of="moves", by="judgement"))
    assert list(found) == ["all", "blunder", "inaccuracy", "mistake", "none"]


@pytest.mark.parametrize("condition", ["eval_cp > 0", "eval_before_mate > 0", "(eval_cp > 0)::INT"])
def test_a_share_that_would_drop_one_kind_of_eval_is_refused(tmp_path, condition):
    game = league.game(0)
    with_mate = game.text.replace(f"[%eval {game.evals[-2] / 100}]", "[%eval #3]")
    league.grade([replace(game, text=with_mate)], tmp_path)
    with pytest.raises(plymill.UsageError, match="either centipawns or a mate"):
        plymill.estimate(tmp_path / "lake", condition, of="moves")
    for cure in (
        {"expression": f"({condition}) IS TRUE"},
        {"expression": condition, "only": f"{condition.split()[0].lstrip('(')} IS NOT NULL"},
    ):
        assert figures(plymill.estimate(tmp_path / "lake", of="moves", **cure))["all"]["n"]


@pytest.mark.parametrize("adjust_for", [(), "speed"])
def test_a_rare_number_has_the_interval_of_the_same_rare_share(lake, adjust_for):
    rare, question = "(game_id < 's0000004' AND color = 'white')", {"by": "color"}
    share, number = (
        plymill.estimate(lake, value, adjust_for=adjust_for, **question)
        for value in (rare, f"7 + 500 * {rare}::INT")
    )
    for level, row in figures(number).items():
        for end in ("low", "high"):
            assert row[end] == pytest.approx(7 + 500 * figures(share)[level][end])
    assert figures(number)["black"]["high"] > 7
    gaps = [figures(each, "mean_difference")["white"] for each in (share, number)]
    assert gaps[1]["low"] == pytest.approx(500 * gaps[0]["low"])
    assert gaps[1]["low"] < -1  # Black's rate is not known to be 0


def test_a_group_of_equal_values_has_an_interval_on_both_sides(lake):
    value = (
        "if(color = 'white', 500 * (game_id = 's0000001')::INT - (game_id = 's0000002')::INT, 0)"
    )
    black = figures(plymill.estimate(lake, value, by="color"))["black"]
    assert black["low"] < black["value"] == 0 < 1 < black["high"]


def test_a_number_that_never_varies_has_no_interval(lake):
    results = plymill.estimate(lake, "if(acpl < 0, 500, 0)", by="color")
    assert [figures(results)["all"][key] for key in ("value", "low", "high")] == [0, None, None]
    assert "is 0 in all 2,000 player-games" in results.findings[0]


@pytest.mark.parametrize("scale", ["1e-6", "1e15"])
def test_values_of_any_size_work(lake, scale):
    usual, scaled = (figures(plymill.estimate(lake, e))["all"] for e in ("acpl", f"acpl * {scale}"))
    assert scaled["high"] / float(scale) == pytest.approx(usual["high"], rel=1e-4)


def test_intervals_stay_within_the_values_and_a_share_of_zero_has_one(lake):
    rare = figures(plymill.estimate(lake, "if(game_id = 's0000001', 1000, 0)"))["all"]
    assert 0 <= rare["low"] < rare["value"] == 1
    results = plymill.estimate(lake, "acpl < 0", by="color")
    assert figures(results)["all"]["value"] == 0 < figures(results)["all"]["high"]
    difference = figures(results, "mean_difference")["white"]
    assert difference["low"] < 0 < difference["high"]


def test_null_values_are_counted_and_no_rows_are_no_error(lake):
    results = plymill.estimate(lake, "if(color = 'white', acpl, NULL)")
    assert "NULL for 1,000 player-games" in results.caveats[0]
    nothing = plymill.estimate(lake, "acpl", only="false", by="speed", adjust_for="color")
    assert nothing.findings[0].startswith("No row has a value")
    assert figures(plymill.estimate(lake, "acpl", min_rating=3000))["all"]["n"] == 0
