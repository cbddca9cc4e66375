"""`plymill estimate`, against means and jackknives that are worked out here from the rows."""

import csv
import io
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import plymill
from ops.benchmarks.estimate_coverage import coverage
from ops.benchmarks.simulated import Design
from plymill.studies.estimate import clusters
from tests.harness import league
from tests.studies.estimate.answers import SHORT_OF_TIME, figures, rows_of


@pytest.mark.slow
def test_it_gives_the_figures_of_compare_and_their_intervals(lake, compared):
    compared = compared.tables["distributions"]
    results = plymill.estimate(lake, "acpl", by="speed")
    assert list(results.tables) == ["estimate"]
    assert list(results.tables["estimate"].schema)[:-1] == list(compared.schema)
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
        ({"slope": "date"}, "--slope takes a number"),
        ({"slope": "1 / (ply_count - 30)"}, "`1 / .*` is infinite"),
        ({"cluster": "tournamnt"}, "--cluster.*Did you mean `tournament`"),
        ({"by": "game_id || color"}, "more than 1,000 groups"),
        ({"games": 5}, "Only --plan"),
    ],
)
def test_a_wrong_question_is_refused_with_its_cause(lake, question, message):
    with pytest.raises(plymill.UsageError, match=message):
        plymill.estimate(lake, **{"expression": "acpl"} | question)


def test_too_many_groups_are_refused_when_they_come_late(lake, monkeypatch):
    monkeypatch.setattr(clusters, "_FIRST_ROWS", 1)
    with pytest.raises(plymill.UsageError, match="more than 1,000 groups"):
        plymill.estimate(lake, "acpl", by="game_id || color")


@pytest.mark.parametrize("number", [1, 2, 3])
@pytest.mark.slow
def test_a_released_lake_of_each_format_answers(number, tmp_path):
    source = Path(__file__).parents[2] / "release" / f"lake-{number}"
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
def test_intervals_cover_a_simulations_truth():
    hits = coverage(Design(3000, 300, 0.5, per_band=150, deep_share=0.4), studies=5)
    assert len(hits) == 9
    assert np.mean(list(hits.values())) > 0.85
