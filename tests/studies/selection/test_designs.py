"""Weights, corrections and plans, against sums that are worked out here."""

import dataclasses
import functools
import math
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pyarrow as pa
import pytest

import plymill
from ops.benchmarks.coverage import coverage
from ops.benchmarks.simulated import Design
from plymill.schemas.analysis import Analysis
from plymill.schemas.tables import with_columns
from plymill.statistics.workspace import Workspace
from plymill.studies.plan.planning import best_share
from plymill.workers import shard
from tests.harness import league
from tests.harness.inline import grade_embedded

pytestmark = pytest.mark.slow

CHEAP = Analysis("cheap", None, {})
MEAN_ACPL = {"statistic": "mean", "metric": "acpl"}


def noisy(replay, *arguments, **options):
    """A stand-in for a cheap search: the dump's evals, stretched and with noise."""
    rows = replay(*arguments, **options)
    evals = rows.plies["eval_cp"].to_numpy()
    plies = with_columns(rows.plies, {"eval_cp": pa.array((evals * 1.3 + evals % 31).astype("i4"))})
    return dataclasses.replace(rows, plies=plies)


def grade_cheaply(dump, lake, **selection):
    cheap_search = functools.partial(noisy, shard.read_candidates)
    with mock.patch.object(shard, "read_candidates", cheap_search):
        return grade_embedded(dump, lake, analysis=CHEAP, shard_games=1000, **selection)


def compare(*arguments, **options):
    with league.two_methods():
        return plymill.compare(*arguments, **options)


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    path = tmp_path_factory.mktemp("designs") / "league.pgn"
    path.write_text("".join(game.text for game in league.season()))
    return path


def one(lake, query, **scope):
    with plymill.connect(lake, **scope) as connection:
        return connection.sql(query).fetchall()[0][0]


def value(results, table="distributions", **wanted):
    return league.figure(results.tables[table], **(wanted or MEAN_ACPL))["value"]


@pytest.fixture(scope="module")
def banded(dump):
    return dump.parent / "banded", grade_embedded(dump, dump.parent / "banded", per_band=60).run


def test_a_banded_sample_is_weighted_unless_told_otherwise(banded):
    lake, _ = banded
    weighted, plain = compare(lake), compare(lake, weighted=False)
    both = "FROM player_games JOIN run_games USING (game_id)"
    assert value(weighted) == pytest.approx(one(lake, f"SELECT weighted_avg(acpl, weight) {both}"))
    assert value(plain) == pytest.approx(one(lake, f"SELECT avg(acpl) {both}"))
    assert value(plain) != pytest.approx(value(weighted))
    blunders = value(
        weighted, "errors_by_phase", statistic="blunder_rate", metric="lichess", level="opening"
    )
    assert blunders == pytest.approx(
        one(
            lake,
            "SELECT weighted_avg((judgement IS NOT DISTINCT FROM 'blunder')::INT, weight) "
            "FROM plies JOIN run_games USING (game_id) WHERE lichess_phase = 'opening'",
        )
    )
    assert [r.provenance["weighted"] for r in (weighted, plain)] == [True, False]
    assert any("weighted back" in caveat for caveat in weighted.caveats)
    assert any("not weighted, as asked" in caveat for caveat in plain.caveats)
    slopes = [plymill.calibrate(lake, weighted=choice) for choice in (True, False)]
    assert len({value(each, "slopes", statistic="slope") for each in slopes}) == 2


def test_where_chooses_games_and_stays_one_condition(banded):
    lake, _ = banded
    chosen = plymill.calibrate(lake, where="white_elo > black_elo OR false -- the favourite")
    assert chosen.provenance["games"] == one(
        lake, "SELECT count_if(white_elo > black_elo) FROM games"
    )
    for wrong in ("true); DROP VIEW games; SELECT (1", "no_such_column > 1", "white_elo >"):
        with pytest.raises(plymill.UsageError, match="--where"):
            plymill.calibrate(lake, where=wrong)


@pytest.fixture(scope="module")
def corrected(dump):
    lake = dump.parent / "corrected"
    grade_cheaply(dump, lake)
    grade_embedded(dump, lake, sample_games=300)
    return lake, compare(lake, correct_with="embedded")


def test_a_corrected_mean_is_the_difference_estimator(corrected):
    lake, results = corrected
    mean = "SELECT avg(acpl) FROM player_games"
    in_subsample = "game_id IN (SELECT game_id FROM games WHERE analysis = 'embedded')"
    whole, deep = (one(lake, mean, analysis=name) for name in ("cheap", "embedded"))
    cheap = one(lake, f"{mean} WHERE analysis = 'cheap' AND {in_subsample}")
    row = league.figure(results.tables["distributions"], **MEAN_ACPL)
    assert (row["value"], row["uncorrected"]) == pytest.approx((whole + deep - cheap, whole))
    assert (row["n"], results.provenance["correction"]["games"]) == (2000, 300)
    assert "The correction moved ACPL from" in results.findings[0]


def test_a_correction_keeps_every_uncorrected_value_without_querying_again(corrected):
    def queries(**options):
        with mock.patch.object(Workspace, "run", autospec=True, side_effect=Workspace.run) as run:
            results = compare(corrected[0], "cheap", **options)
        whole = run.call_args_list[0].args[0]
        templates = [call.args[1] for call in run.call_args_list if call.args[0] is whole]
        return results.tables, templates[templates.index("game_counts") :]

    plain, plain_queries = queries()
    tables, corrected_queries = queries(correct_with="embedded")
    assert corrected_queries == plain_queries
    for name in tables.keys() - {"disputed_games", "ranking"}:
        assert tables[name]["uncorrected"] == plain[name]["value"], name


def test_corrected_intervals_cover_the_figures_of_all_games(corrected, tmp_path_factory):
    def covered(results):
        hits = [
            row["low"] <= truth[name, *list(row.values())[:6]] <= row["high"]
            for name, row in figures(results)
            if (name, *list(row.values())[:6]) in truth
        ]
        assert len(hits) > 400
        return np.mean(hits)

    def figures(results):
        rows = ((name, row) for name, table in results.tables.items() for row in table.to_pylist())
        return [(name, row) for name, row in rows if row.get("high") is not None]

    everything = compare(league.season_lake(tmp_path_factory))
    truth = {(name, *list(row.values())[:6]): row["value"] for name, row in figures(everything)}
    assert covered(corrected[1]) > 0.93
    assert covered(compare(corrected[0], "cheap")) < 0.8


def test_a_subsample_that_is_everything_gives_the_deep_figures(dump, tmp_path):
    grade_cheaply(dump, tmp_path, sample_games=400)
    grade_embedded(dump, tmp_path, sample=0.9)  # the same seed, so it holds all 400
    ours = plymill.calibrate(tmp_path, correct_with="embedded")
    grade_embedded(dump, tmp_path / "deep", sample_games=400)
    for name, table in plymill.calibrate(tmp_path / "deep").tables.items():
        for end in ("value", "low", "high"):
            found, expected = (each[end].to_numpy() for each in (ours.tables[name], table))
            np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize(
    ("selection", "cause"),
    [({"limit": 50}, "--limit"), ({"sample": 0.1, "speeds": "blitz"}, "could not choose")],
)
def test_a_subsample_that_is_not_random_is_refused(dump, tmp_path, selection, cause):
    grade_cheaply(dump, tmp_path, sample_games=100)
    grade_embedded(dump, tmp_path, **selection)
    with pytest.raises(plymill.UsageError, match=f"no random sample.*{cause}"):
        compare(tmp_path, correct_with="embedded")


def test_games_that_came_with_evals_cannot_correct_the_others(tmp_path):
    plain = league.game(1).text.replace("%eval", "%other")
    (games := tmp_path / "a.pgn").write_text(league.game(0).text + plain)
    plymill.grade(games, tmp_path / "lake", nodes=1, jobs=1)
    grade_embedded(games, tmp_path / "lake")
    with pytest.raises(plymill.UsageError, match="whether they came with evals"):
        compare(tmp_path / "lake", correct_with="embedded")
    [said] = (c for c in plymill.calibrate(tmp_path / "lake", "nodes").caveats if "search" in c)
    assert "has not been measured" in said
    assert "invents blunders" in said


def test_a_subsample_from_a_run_corrects_it_until_the_run_grows(dump, tmp_path):
    def grade_more():
        sent = []
        watch = {"intercept": lambda *_: sent.append(1), "stop": lambda: len(sent) > 2}
        return grade_embedded(dump, tmp_path, random_order=True, shard_games=5, **watch)

    plymill.grade(None, tmp_path, from_run=grade_more().run, nodes=1, sample_games=3, jobs=1)
    assert plymill.calibrate(tmp_path, correct_with="nodes").provenance["correction"]["games"] == 3
    grade_more()
    with pytest.raises(plymill.UsageError, match="before its source had all"):
        plymill.calibrate(tmp_path, correct_with="nodes")


def test_a_run_that_stopped_in_time_order_says_what_it_covers(tmp_path):
    games = [league.game(n, UTCDate=f"2024.01.{1 + n:02}").text for n in range(20)]
    (path := tmp_path / "a.pgn").write_text("".join(games))
    sent = []
    watch = {"intercept": lambda *_: sent.append(1), "stop": lambda: len(sent) > 1}
    done = grade_embedded(path, tmp_path / "lake", shard_games=2, **watch).graded
    said = " ".join(plymill.calibrate(tmp_path / "lake").caveats)
    assert f"covers {done} games, played from 2024-01-01 to 2024-01-{done:02}" in said


def test_the_sites_accuracy_is_set_beside_ours(tmp_path):
    stated = {n: 50 + n % 40 for n in range(120)}
    games = [league.game(n, WhiteAccuracy=value).text for n, value in stated.items()]
    (path := tmp_path / "a.pgn").write_text("".join([*games, league.game(500).text]))
    grade_embedded(path, tmp_path / "lake")
    results = compare(tmp_path / "lake")
    for statistic, sql in {
        "pearson": "corr(accuracy_lichess, site_accuracy)",
        "mean_distance": "avg(abs(accuracy_lichess - site_accuracy))",
    }.items():
        wanted = {"statistic": statistic, "metric": "accuracy_lichess", "subset": "lichess"}
        row = league.figure(results.tables["site_accuracy"], **wanted)
        assert (row["n"], row["value"]) == pytest.approx(
            (120, one(tmp_path / "lake", f"SELECT {sql} FROM player_games")), rel=1e-4
        )
    assert "Lichess's own accuracy correlates" in str(results)


def test_a_plan_scales_the_pilots_interval(banded):
    lake, _ = banded
    pilot = league.figure(compare(lake).tables["distributions"], **MEAN_ACPL)
    games = 4 * one(lake, "SELECT count(*) FROM games")
    rows = compare(lake, plan=True, games=games, population=10**6).tables["plan"].to_pylist()
    [row] = (row for row in rows if row["metric"] == "acpl")
    assert row["margin"] == pytest.approx((pilot["high"] - pilot["low"]) / 4)
    with pytest.raises(plymill.UsageError, match="Only --plan"):
        compare(lake, games=5)


def test_a_plan_keeps_to_its_core_hours(corrected):
    size = {"core_hours": 2, "population": 10**12}
    results = compare(corrected[0], correct_with="embedded", plan=True, **size)
    assert "for 2.00 core-hours" in results.findings[0]


@pytest.mark.slow
def test_a_plan_is_for_the_named_figure_and_stops_at_the_population(banded):
    results = compare(banded[0], plan=True, plan_for="held_out_r2:acpl", games=10**6)
    first, *others = results.tables["plan"].to_pylist()
    assert (first["statistic"], first["metric"], first["level"]) == ("held_out_r2", "acpl", "all")
    assert {row["games"] for row in (first, *others)} == {len(league.season())}


def test_the_planned_split_is_the_cheapest():
    def cost_times_variance(share):
        return (0.1 + 3 * share) * (100 + 5 * (1 / share - 1))

    cheapest = min(np.linspace(0.001, 1, 1000), key=cost_times_variance)
    assert math.isclose(best_share(100, 5, 0.1, 3), cheapest, abs_tol=0.001)


def test_weighted_and_corrected_intervals_cover_a_simulations_truth():
    both = coverage(Design(6000, 800, 0.5, per_band=150, deep_share=0.3), studies=5)
    assert np.mean(list(both.values())) > 0.85


def test_repeated_runs_are_their_union_and_repeated_analyses_are_refused(tmp_path, cli):
    runs = []
    for first in (0, 3, 20):
        (path := tmp_path / f"{first}.pgn").write_text(
            "".join(league.game(first + n).text for n in range(5))
        )
        runs.append(grade_embedded(path, tmp_path / "lake").run)
    grade_cheaply(path, tmp_path / "lake")
    lake = ("--lake", tmp_path / "lake")
    count = ("sql", "SELECT count(*) FROM games", "--format", "csv", *lake)
    assert cli(*count, "--run", runs[0], "--run", runs[1]).stdout.split()[-1] == "8"
    both = ("--analysis", "cheap", "--analysis", "embedded")
    assert cli(*count, "--analysis", "all").stdout.split()[-1] == "18"
    assert "would mix" in cli(*count, *both, expect=2).stderr
    assert "not comparable" in cli("compare", *lake, *both, expect=2).stderr
    assert "one value" in cli("grade", path, *lake, *both, expect=2).stderr
    measured = plymill.fidelity(tmp_path / "lake", "cheap", run=runs[1:], where="ply_count > 0")
    assert set(measured.table["games"].to_pylist()) == {5}
    assert str(measured).startswith("cheap against embedded: 5 games")


def test_a_bundles_commands_repeat_its_tables(dump, tmp_path, cli):
    lake, bundle = tmp_path / "lake", tmp_path / "the study's bundle"
    (copy := tmp_path / "it's a dump.pgn").write_bytes(dump.read_bytes())
    checksum = subprocess.check_output(["sha256sum", copy.name], cwd=tmp_path, text=True)
    sent = []
    watch = {"intercept": lambda *_: sent.append(1), "stop": lambda: len(sent) > 8}
    run = grade_embedded(
        copy, lake, random_order=True, shard_games=25, seed=3, bots=False, **watch
    ).run
    plymill.grade(copy, lake, evals="embedded", limit=1, checksum=checksum[:64], jobs=1)
    (method := tmp_path / "mine.toml").write_text("[curve]\nslope = 0.002\n")
    # The condition leaves out the few games that have a layer.
    plymill.grade(None, lake, run=run, positions=True, sample_games=3, jobs=1)
    where = "white <> 'a b' AND game_id NOT IN (SELECT game_id FROM positions)"
    files = {
        "method_files": [method],
        "metrics": ["guid_bratko", "late=avg((color = 'white')::INT * ply)"],
    }
    page = plymill.report(lake, bundle=bundle, run=run, where=where, **files)
    assert (bundle / "report.html").read_text() == page
    assert (bundle / "sha256sums.txt").read_text() == checksum
    assert len(list(bundle.glob("charts/*.svg"))) == page.count("<figure>") > 5
    path = {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin", "PLYMILL_JOBS": "1"}
    subprocess.run(["sh", bundle / "repeat.sh"], cwd=tmp_path, env=path, check=True)
    tables = sorted(bundle.glob("tables/*.csv"))
    assert len(tables) == 17
    for table in tables:
        assert (tmp_path / "repeated-study/tables" / table.name).read_text() == table.read_text()
    assert "in use" in cli("report", "--lake", lake, "--bundle", tmp_path, expect=2).stderr
