"""`plymill estimate`, against means and jackknives that are worked out here from the rows."""

import csv
import io
import json
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import plymill
from ops.benchmarks.estimate_coverage import coverage
from ops.benchmarks.simulated import Design
from plymill.studies.estimate import means
from plymill.studies.plan import planning
from tests.harness.inline import grade_embedded
from tests.statistics import league
from tests.statistics.test_designs import grade_cheaply

SHORT_OF_TIME = "clock_before_seconds < 10"


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return league.season_lake(tmp_path_factory)


@pytest.fixture(scope="module")
def compared(lake):
    with league.two_methods():
        return plymill.compare(lake)


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    path = tmp_path_factory.mktemp("estimate") / "league.pgn"
    path.write_text("".join(game.text for game in league.season()))
    return path


@pytest.fixture(scope="module")
def designed(dump):
    """A banded sample under a cheap search, and half of it under the true evals."""
    lake = dump.parent / "designed"
    run = grade_cheaply(dump, lake, per_band=120).run
    plymill.grade(dump, lake, evals="embedded", per_band=60, jobs=1)
    return lake, run


def rows_of(lake, query, **scope):
    with plymill.connect(lake, **scope) as connection:
        return connection.sql(query).fetchall()


def figures(results, statistic="mean"):
    rows = results.tables["estimate"].to_pylist()
    return {row["level"]: row for row in rows if row["statistic"] == statistic}


def regression_within_strata(rows):
    """The effect of being in the group, with a dummy for each stratum: (in, stratum, y, weight)."""
    is_in, strata, y, weight = map(np.array, zip(*rows, strict=True))
    design = np.column_stack([is_in, *(strata == each for each in set(strata))]).astype(float)
    root = np.sqrt(weight.astype(float))
    return np.linalg.lstsq(design * root[:, None], y * root, rcond=None)[0][0]


@pytest.mark.slow
def test_it_gives_the_figures_of_compare_and_their_intervals(lake, compared):
    compared = compared.tables["distributions"]
    results = plymill.estimate(lake, "acpl", by="speed")
    assert list(results.tables) == ["estimate"]
    assert results.tables["estimate"].schema == compared.schema
    for level, row in figures(results).items():
        expected = league.figure(compared, statistic="mean", metric="acpl", level=level)
        for key in ("n", "unit", "split", "value", "low", "high"):
            assert row[key] == pytest.approx(expected[key])
    assert list(figures(results)) == ["all", "blitz", "bullet"]


def test_groups_are_in_the_order_of_their_values_and_differ_from_the_first(lake):
    level, only = "nullif(ply // 4, 1)", "ply < 44 AND mover_rating > 1300"
    results = plymill.estimate(lake, "cp_loss", of="moves", by=level, only=only)
    query = f"SELECT {level}, avg(cp_loss), count(*) FROM moves WHERE {only} GROUP BY 1 ORDER BY 1"
    expected = {"unknown" if k is None else str(k): (m, n) for k, m, n in rows_of(lake, query)}
    found = figures(results)
    assert list(found) == ["all", "0", *map(str, range(2, 11)), "unknown"]
    differences = figures(results, "mean_difference")
    for name, (mean, count) in expected.items():
        assert (found[name]["value"], found[name]["n"]) == (pytest.approx(mean), count)
        if name != "0":
            assert differences[name]["value"] == pytest.approx(mean - expected["0"][0])
            assert differences[name]["versus"] == "0"
    assert found["10"]["level_low"] == 10


def test_two_splits_give_every_pair_of_values(lake):
    found = figures(plymill.estimate(lake, "score = 1", by=["speed", "color"]))
    query = "SELECT speed || ', ' || color, avg((score = 1)::INT) FROM player_games GROUP BY 1"
    assert len(found) == 5
    for level, share in rows_of(lake, query):
        assert found[level]["value"] == pytest.approx(share)
        assert found[level]["split"] == "speed, color"


def test_another_method_grades_the_moves(lake):
    found = figures(plymill.estimate(lake, "accuracy", of="moves", method="chessblood"))
    [(expected,)] = rows_of(lake, "SELECT avg(accuracy) FROM method_moves('chessblood')")
    [(usual,)] = rows_of(lake, "SELECT avg(accuracy) FROM moves")
    assert found["all"]["value"] == pytest.approx(expected)
    assert abs(expected - usual) > 0.1


@pytest.mark.parametrize("stratum", ["speed", "player", "ply_count + rating // 100"])
def test_an_adjusted_difference_is_that_of_a_weighted_regression(designed, stratum):
    lake, run = designed
    results = plymill.estimate(lake, "acpl", run=run, by="score = 1", adjust_for=stratum)
    query = f"""SELECT score = 1, {stratum}, acpl, weight
        FROM player_games JOIN (SELECT game_id, weight FROM run_games) USING (game_id)"""
    rows = rows_of(lake, query, run=run)
    assert len({row[3] for row in rows}) > 1
    found = figures(results, "mean_difference")["true"]
    assert found["value"] == pytest.approx(regression_within_strata(rows), rel=1e-6)


@pytest.mark.slow
def test_one_stratum_gives_the_plain_difference_and_its_interval(designed):
    question = {"of": "moves", "by": "game_speed", "correct_with": "embedded"}
    plain, adjusted = (
        figures(plymill.estimate(designed[0], "cp_loss", **question, **more), "mean_difference")
        for more in ({}, {"adjust_for": "1"})
    )
    assert plain["bullet"]["value"] != plain["bullet"]["uncorrected"]
    assert adjusted["bullet"] == pytest.approx(plain["bullet"])


def test_adjusting_removes_a_confounder(lake):
    """Weaker players lose more, and this split is mostly by strength."""
    by = "rating + hash(game_id) % 500 > 1750"
    plain = figures(plymill.estimate(lake, "acpl", by=by), "mean_difference")["true"]
    results = plymill.estimate(lake, "acpl", by=by, adjust_for="player")
    adjusted = figures(results, "mean_difference")["true"]
    assert plain["high"] < -5
    assert adjusted["low"] < 0 < adjusted["high"]


def test_it_counts_the_rows_that_had_nothing_to_be_compared_with(lake):
    stratum = "nullif(rating // 100, 15)"
    results = plymill.estimate(lake, "acpl", by="rating > 1450", adjust_for=stratum)
    query = """SELECT count(*) FILTER (rating // 100 <> 14),
        count(*) FILTER (rating BETWEEN 1451 AND 1499) FROM player_games"""
    [(uncompared, compared)] = rows_of(lake, query)
    assert any(c.startswith(f"{uncompared:,} of 2,000 player-games had") for c in results.caveats)
    assert figures(results, "mean_difference")["true"]["n"] == compared


@pytest.mark.slow
def test_moves_are_weighted_and_corrected(designed, lake):
    query = """SELECT sum(weight * cp_loss) / sum(weight)
        FROM moves JOIN (SELECT game_id, weight FROM run_games) USING (game_id)"""
    [(cheap,)] = rows_of(designed[0], query, run=designed[1])
    [(truth,)] = rows_of(lake, "SELECT avg(cp_loss) FROM moves")
    found = figures(plymill.estimate(designed[0], "cp_loss", of="moves", correct_with="embedded"))
    assert found["all"]["uncorrected"] == pytest.approx(cheap)
    assert found["all"]["low"] < truth < found["all"]["high"] < cheap
    unweighted = plymill.estimate(designed[0], "rating", run=designed[1], weighted=False)
    [(plain,)] = rows_of(designed[0], "SELECT avg(rating) FROM player_games", run=designed[1])
    assert figures(unweighted)["all"]["value"] == pytest.approx(plain)


def test_the_filters_choose_the_games(lake):
    results = plymill.estimate(
        lake, "win_loss", of="moves", since="2024-02-01", where="ply_count > 30"
    )
    query = """SELECT avg(win_loss), count(*) FROM moves
        WHERE game_id IN (SELECT game_id FROM games WHERE month = '2024-02' AND ply_count > 30)"""
    [(mean, count)] = rows_of(lake, query)
    assert (figures(results)["all"]["value"], figures(results)["all"]["n"]) == (
        pytest.approx(mean),
        count,
    )


def test_ply_games_reads_a_sample(lake):
    results = plymill.estimate(lake, "cp_loss", of="moves", only="ply = 1", ply_games=300)
    assert figures(results)["all"]["n"] == results.provenance["ply_games"] == 300


def test_one_players_rows_are_clustered_by_opponent_as_with_the_player_filter(lake):
    only = "player = 'Player7'"
    filtered = figures(plymill.estimate(lake, "acpl", only=only, players=["Player7"]))["all"]
    results = plymill.estimate(lake, "acpl", only=only)
    assert filtered["low"] is not None
    assert figures(results)["all"] == pytest.approx(filtered)
    assert "treats only the opponents as a sample" in results.caveats[0]
    everyone = figures(plymill.estimate(lake, "acpl", by="player"))
    for key in ("value", "low", "high"):
        assert everyone["Player7"][key] == pytest.approx(filtered[key])
    one_game = plymill.estimate(lake, "acpl", by="game_id = 's0000001' AND color = 'white'")
    assert not any("opponents" in caveat for caveat in one_game.caveats)
    assert everyone["all"] == figures(plymill.estimate(lake, "acpl"))["all"]


@pytest.mark.parametrize("names", [["player7"], ["Player7", "Player8", "Player9"]])
@pytest.mark.parametrize(
    ("of", "value", "who"), [("player_games", "acpl", "player"), ("moves", "cp_loss", "mover")]
)
def test_named_players_are_not_averaged_with_their_opponents(lake, names, of, value, who):
    found = figures(plymill.estimate(lake, value, of=of, players=names))["all"]
    query = f"SELECT avg({value}), count(*) FROM {of} WHERE {who} IN {[n.title() for n in names]}"
    [(mean, count)] = rows_of(lake, query)
    assert (found["value"], found["n"]) == (pytest.approx(mean), count)
    assert found["low"] < mean < found["high"]


@pytest.mark.slow
def test_a_named_players_mean_is_weighted_and_corrected_from_their_own_rows(designed):
    names = [league.name(number) for number in range(1, 30)]
    question = {"correct_with": "embedded", "expression": "acpl"}
    named = figures(plymill.estimate(designed[0], players=names, **question))["all"]
    chosen = figures(plymill.estimate(designed[0], only=f"player IN {names}", **question))["all"]
    for key in ("n", "value", "uncorrected"):
        assert named[key] == pytest.approx(chosen[key])
    assert named["value"] != named["uncorrected"]


def test_a_named_player_with_too_few_games_is_told_to_add_opponents(lake):
    results = plymill.estimate(lake, "acpl", players=["Player7"], only="color = 'white'")
    assert "needs games against 20 different opponents" in results.findings[0]


@pytest.mark.slow
def test_compare_describes_a_named_players_own_play(lake):
    with league.two_methods():
        tables = plymill.compare(lake, players=["Player7"]).tables
    own = figures(plymill.estimate(lake, "acpl", players=["Player7"]))["all"]
    mean = league.figure(tables["distributions"], statistic="mean", metric="acpl")
    assert [mean[key] for key in ("n", "value", "low")] == pytest.approx(
        [own[key] for key in ("n", "value", "low")]
    )
    query = """SELECT count(*), count(DISTINCT game_id) FROM moves
        WHERE mover = 'Player7' AND lichess_phase = 'opening'"""
    [(moves, games)] = rows_of(lake, query)
    opening = {"level": "opening", "statistic": "blunder_rate", "metric": "lichess"}
    assert league.figure(tables["errors_by_phase"], **opening)["n"] == moves
    opening |= {"statistic": "mean", "metric": "acpl"}
    assert league.figure(tables["phases"], **opening)["n"] == games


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


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"expression": "acpll"}, 'Referenced column "acpll" not found.*"acpl"'),
        ({"by": "sped"}, '--by `sped`.*"speed"'),
        ({"of": "moves", "expression": "cp_los"}, '"cp_loss"'),
        ({"of": "moves", "expression": "ply", "by": "speed"}, "Did you mean `game_speed`"),
        ({"expression": "acpl +"}, "one SQL expression.*syntax error"),
        ({"expression": "acpl; DROP VIEW games"}, "one SQL expression"),
        ({"expression": "acpl) FROM games --"}, "one SQL expression"),
        ({"only": "true UNION SELECT true"}, "--only takes one SQL expression"),
        ({"by": "speed, color"}, "--by takes one SQL expression"),
        ({"expression": "avg(acpl)"}, "one value for each row"),
        ({"expression": "COLUMNS('accuracy_.*')"}, "one value for each row"),
        ({"expression": "player"}, "VARCHAR, which has no mean"),
        ({"only": "rating"}, "--only takes a condition"),
        ({"expression": "acpl / (ply_count - 30)"}, "infinite or not a number"),
        ({"adjust_for": "speed"}, "needs --by"),
        ({"of": "games"}, "player_games or moves"),
        ({"by": "game_id || color"}, "more than 1,000 groups"),
        ({"games": 5}, "Only --plan"),
    ],
)
def test_a_wrong_question_is_refused_with_its_cause(lake, question, message):
    with pytest.raises(plymill.UsageError, match=message):
        plymill.estimate(lake, **{"expression": "acpl"} | question)


def test_too_many_groups_are_refused_when_they_come_late(lake, monkeypatch):
    monkeypatch.setattr(means, "_FIRST_ROWS", 1)
    with pytest.raises(plymill.UsageError, match="more than 1,000 groups"):
        plymill.estimate(lake, "acpl", by="game_id || color")


@pytest.mark.parametrize("number", [1, 2, 3])
@pytest.mark.slow
def test_a_released_lake_of_each_format_answers(number, tmp_path):
    source = Path(__file__).parents[1] / "release" / f"lake-{number}"
    lake = shutil.copytree(source, tmp_path / "lake")
    query = "SELECT analysis, count(cp_loss) FROM moves GROUP BY 1 ORDER BY 1 LIMIT 1"
    [(analysis, count)] = rows_of(lake, query)
    results = plymill.estimate(lake, "cp_loss", analysis, of="moves")
    assert figures(results)["all"]["n"] == count > 0


def test_the_command_writes_text_rows_and_charts(lake, cli, tmp_path):
    odd = "'$\\frac{<b>\x1b[2J$' || game_speed"
    command = ("estimate", "is_blunder", "--of", "moves", "--lake", lake, "--by", odd)
    text = cli(*command, "--adjust-for", SHORT_OF_TIME).stdout
    assert "adjusted" in text
    assert "\x1b" not in text
    for name in ("a.csv", "a.json", "a.svg", "a.png"):
        cli(*command, "--output", tmp_path / name)
    rows = list(csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text())))
    document = json.loads((tmp_path / "a.json").read_text())
    assert [float(r["value"]) for r in rows] == [r["value"] for r in document["tables"]["estimate"]]
    assert [row["statistic"] for row in rows] == ["mean", "mean", "mean", "mean_difference"]
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    refused = cli(*command, "--only", "false", "--output", tmp_path / "b.png", expect=1)
    assert "no chart" in refused.stderr
    assert not (tmp_path / "b.png").exists()


@pytest.mark.slow
def test_errors_by_clock_compares_moves_at_the_same_speed_and_win_percent(lake, compared):
    table = compared.tables["errors_by_clock"]
    query = """SELECT clock_before_seconds < 5, game_speed || floor(win_percent_before / 5),
        is_blunder, 1 FROM moves WHERE counted AND clock_before_seconds IS NOT NULL"""
    wanted = {"statistic": "blunder_rate_excess", "metric": "lichess", "level": "[0,5)"}
    expected = regression_within_strata(rows_of(lake, query))
    assert league.figure(table, **wanted)["value"] == pytest.approx(expected, rel=1e-6)


@pytest.mark.slow
def test_a_plan_is_for_the_first_difference_and_stops_at_the_population(dump, tmp_path):
    grade_embedded(dump, tmp_path, sample_games=400)
    question = {"expression": "acpl", "by": "speed"}
    pilot = figures(plymill.estimate(tmp_path, **question), "mean_difference")["bullet"]
    results = plymill.estimate(tmp_path, **question, plan=True, core_hours=1000)
    first = results.tables["plan"].to_pylist()[0]
    assert (first["statistic"], first["level"], first["games"]) == (
        "mean_difference",
        "bullet",
        1000,
    )
    assert first["margin"] == pytest.approx((pilot["high"] - pilot["low"]) / 2 * 0.4**0.5)
    assert "stops at the population of 1,000 games" in results.caveats[1]
    larger = plymill.estimate(
        tmp_path, **question, plan=True, population=9000, plan_for="mean:blitz"
    )
    first = larger.tables["plan"].to_pylist()[0]
    assert (first["statistic"], first["level"], first["games"]) == ("mean", "blitz", 4000)
    with pytest.raises(plymill.UsageError, match="Did you mean `mean_difference`"):
        plymill.estimate(tmp_path, **question, plan=True, plan_for="mean_diference")


@pytest.mark.slow
def test_a_plan_is_never_worse_than_the_deep_search_alone_for_its_own_figure(designed, monkeypatch):
    def plan(expression, deep_seconds, **size):
        costs = {"cheap": 1, "embedded": deep_seconds}
        monkeypatch.setattr(planning, "_seconds_a_game", lambda _, analysis: costs[analysis])
        results = plymill.estimate(
            designed[0], expression, correct_with="embedded", plan=True, **size
        )
        return results.findings[0], results.tables["plan"].to_pylist()[0]

    _, split = plan("acpl", 50, core_hours=100, population=10**9)
    assert 100 <= split["deep_games"] < split["games"]
    assert split["core_hours"] == pytest.approx(100, rel=0.001)
    assert split["margin"] < split["deep_alone_margin"]
    # The cheap search says nothing about this expression.
    words, alone = plan("hash(acpl) % 100", 50, core_hours=100, population=10**9)
    assert "under embedded alone" in words
    assert alone["games"] == alone["deep_games"] == 100 * 3600 / 50
    _, capped = plan("acpl", 50, core_hours=5)
    assert (capped["games"], capped["deep_games"]) == (1000, (5 * 3600 - 1000) // 50)


@pytest.mark.slow
def test_intervals_cover_a_simulations_truth():
    hits = coverage(Design(3000, 300, 0.5, per_band=150, deep_share=0.4), studies=5)
    assert np.mean(list(hits.values())) > 0.85
