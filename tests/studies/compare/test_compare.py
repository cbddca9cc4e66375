"""`plymill compare` on real lakes."""

import csv
import io
import json
import math
import os
import re
import shutil
import signal
import threading
from pathlib import Path

import duckdb
import numpy as np
import pytest

import plymill
from plymill.api.querying import explained_query_errors
from plymill.studies.compare.options import TABLE_NAMES
from tests.harness import league
from tests.harness.league import figure

# No game of the league states an accuracy.
FIGURE_TABLES = set(TABLE_NAMES[:-1]) - {"site_accuracy"}
FLAT = "[curve]\nslope = 0.001\n[move]\nloss_cap_cp = 100\n[labels]\nblunder = 99\n"
# No score for an opening, and a loss index whose games have weights of their own.
LATE = 'extends = "mq"\n[skip]\nopening = true\n'


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return league.season_lake(tmp_path_factory)


@pytest.fixture(scope="module")
def results(lake):
    return plymill.compare(lake)


def win_percent(cp):
    return 100 / (1 + math.exp(-0.00368208 * cp))


def moves():
    """Each move's evals before and after, from the mover's side, and the mover's clock before."""
    for game in league.season():
        for ply, (before, after) in enumerate(zip([15, *game.evals], game.evals, strict=False)):
            sign = -1 if ply % 2 else 1
            yield game, sign * before, sign * after, game.clocks[ply - 2] if ply > 1 else None


def test_every_figure_has_a_unit_a_size_and_an_interval_or_says_why_not(results):
    page = (Path(__file__).parents[3] / "docs/reference/statistics.md").read_text()
    documented = re.findall(
        r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", page.split("## ")[1], re.M))
    )
    assert set(results.tables) == set(documented) - {"slopes", "curve", "estimate"}
    for name in FIGURE_TABLES:
        rows = results.tables[name].to_pylist()
        assert any(row["value"] is not None for row in rows), name
        for row in rows:
            assert row["unit"] in ("ply", "player-game", "game", "player")
            assert row["n"] > 0
            if row["note"]:
                is_by_results = row["statistic"].startswith(("own_share", "picks_stronger"))
                reasons = ["too little data", *["results far from the ratings"] * is_by_results]
                assert row["note"] in reasons
                assert (row["value"], row["low"]) == (None, None)
            else:
                unbounded = row["statistic"] == "games_needed" and row["high"] is None
                assert row["low"] <= row["value"] <= (math.inf if unbounded else row["high"])


def test_means_are_those_of_the_lakes_own_views(lake, results):
    with plymill.connect(lake) as connection:
        for table, level, query in [
            ("distributions", "2024-02", "player_games WHERE month = '2024-02'"),
            ("distributions", "bullet", "player_games WHERE speed = 'bullet'"),
            ("phases", "middlegame", "method_phases('lichess') WHERE lichess_phase = 'middlegame'"),
        ]:
            mean, n = connection.sql(f"SELECT avg(acpl), count(*) FROM {query}").fetchall()[0]
            row = figure(results.tables[table], statistic="mean", metric="acpl", level=level)
            assert (row["value"], row["n"]) == (pytest.approx(mean), n)


def test_equal_losses_are_scored_from_the_movers_side(results):
    drops = [
        win_percent(before) - win_percent(after)
        for _, before, after, _ in moves()
        if 300 <= before < 500 and 80 <= before - after <= 120
    ]
    expected = np.mean(103.16681 * np.exp(-0.04354415 * np.array(drops)) - 3.166925 + 1)
    row = figure(
        results.tables["equal_losses"], metric="chessanalysis", subset="100 cp", level="[300,500)"
    )
    assert (row["value"], row["n"], row["unit"]) == (pytest.approx(expected), len(drops), "ply")


def test_errors_go_by_the_clock_before_the_move(results):
    blunders = [
        win_percent(before) - win_percent(after) >= 15
        for game, before, after, clock in moves()
        if game.time_control == "60+0" and clock is not None and 5 <= clock < 10
    ]
    where = {
        "statistic": "blunder_rate",
        "metric": "lichess",
        "subset": "bullet",
        "level": "[5,10)",
    }
    row = figure(results.tables["errors_by_clock"], **where)
    assert (row["value"], row["n"]) == (pytest.approx(np.mean(blunders)), len(blunders))
    excess = figure(
        results.tables["errors_by_clock"], **where | {"statistic": "blunder_rate_excess"}
    )
    assert excess["low"] > 0


def test_the_excess_over_all_speeds_compares_moves_of_one_speed(results):
    """Only bullet gets down to ten seconds, so blitz moves are not part of the comparison."""
    where = {"statistic": "blunder_rate_excess", "metric": "lichess", "level": "[5,10)"}
    overall, bullet = (
        figure(results.tables["errors_by_clock"], **where, subset=s) for s in ("all", "bullet")
    )
    assert overall | {"subset": "bullet"} == pytest.approx(bullet)


@pytest.mark.slow
def test_a_method_that_skips_the_opening_leaves_the_other_phase_figures_alone(
    lake, results, tmp_path
):
    (tmp_path / "late.toml").write_text(LATE)
    copy = shutil.copytree(lake, tmp_path / "lake")
    both = plymill.compare(copy, method_files=[tmp_path / "late.toml"])
    rows = both.tables["phases"].to_pylist()
    assert [r for r in rows if "late" not in r["metric"]] == results.tables["phases"].to_pylist()
    assert {r["level"] for r in rows if "late" in r["metric"]} == {"middlegame", "endgame"}
    assert "no score" in str(both)


def test_the_disputed_games_have_the_widest_gaps_and_their_links(results):
    games = [g for g in results.tables["disputed_games"].to_pylist() if g["metric"] == "loss_index"]
    typical = figure(
        results.tables["disagreement"], statistic="percentile_distance", metric="loss_index"
    )
    gaps = [abs(game["gap"]) for game in games]
    assert len(gaps) == 10
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[-1] > 3 * typical["value"]
    for game in games:
        assert game["url"] == f"https://lichess.org/{game['game_id']}"
        assert game["player"] == getattr(league.season()[int(game["game_id"][1:])], game["color"])


def test_the_terminal_leads_with_the_findings_in_100_columns(results):
    text = str(results)
    assert text.startswith("Findings\n")
    assert max(map(len, text.splitlines())) <= 100
    assert "come with evals are self-selected" in text[: text.index("(--table")]


def test_few_players_bring_a_warning_about_the_intervals(results):
    (caveat,) = (caveat for caveat in results.caveats if "Read them as 90%" in caveat)
    assert f"only {league.PLAYERS} players" in caveat
    assert not any("dominate" in caveat for caveat in results.caveats)


@pytest.mark.slow
def test_a_few_real_accounts_give_no_impossible_interval(test_data, tmp_path):
    dumps = [test_data / "dumps" / name for name in ("2026-06_evals.pgn", "2023-26_evals.pgn.zst")]
    plymill.grade(dumps, tmp_path, evals="embedded", jobs=1)
    tables = plymill.compare(tmp_path).tables
    for name in ("distributions", "spread", "phases", "equal_losses"):
        known = [row for row in tables[name].to_pylist() if not row["note"]]
        assert min(row["low"] for row in known if row["metric"] != "skill") >= 0
        assert (
            max(row["high"] for row in known if "accuracy" in row["metric"] + row["statistic"])
            <= 100
        )
    mean = {"statistic": "mean", "metric": "acpl"}
    assert figure(tables["distributions"], **mean, subset="rapid", level="[2400,2600)")["note"]
    assert not figure(tables["distributions"], **mean)["note"]


def test_the_terminal_names_all_that_chose_the_rows(lake):
    results = plymill.calibrate(lake, speeds=["blitz"], bots=False, seed=3, ply_games=1)
    (run,) = results.provenance["runs"]
    head = " ".join(str(results).split("•")[0].split())
    for fact in (f"run {run['run']}", 'speeds = ["blitz"]; bots = false', "bundled", "Seed 3"):
        assert fact in head
    assert [dump.keys() for dump in run["dumps"]] == [{"name", "id", "sha256"}]


def test_json_is_pythons_result_from_another_process(cli, lake, results):
    document = json.loads(cli("compare", "--lake", lake, "--format", "json").stdout)
    assert document["findings"] == list(results.findings)
    assert document["provenance"]["runs"] == results.provenance["runs"]
    assert document["tables"] == {name: rows.to_pylist() for name, rows in results.tables.items()}


def test_csv_covers_a_users_method_and_a_sample_of_plies(cli, lake, results, tmp_path):
    (tmp_path / "flat.toml").write_text(FLAT)
    copy = shutil.copytree(lake, tmp_path / "lake")
    flags = ("--method-file", tmp_path / "flat.toml", "--ply-games", 100, "--seed", 1)
    done = cli("compare", "--lake", copy, "--format", "csv", *flags)
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    own = {row["table"] for row in rows if row["metric"] in ("flat", "accuracy_flat")}
    assert own == FIGURE_TABLES
    assert any(row["metric"] == "acpl_flat" for row in rows)
    assert done.stdout.isascii()
    assert "'" not in done.stdout  # the mark of a field that would pass for a formula
    behind = next(row for row in rows if row["level"] == "[-300,-100)")
    assert (float(behind["level_low"]), float(behind["level_high"])) == (-300, -100)
    blunders = [r for r in rows if (r["metric"], r["statistic"]) == ("flat", "blunder_rate")]
    assert {row["value"] for row in blunders} <= {"0.0", ""}
    assert next(row["n"] for row in rows if row["table"] == "phases") == "200"
    assert "a random 100 of the 1,000 games" in done.stderr
    # Another seed groups the players anew, which moves an interval but not a mean.
    first = results.tables["distributions"].to_pylist()[0]
    assert float(rows[0]["value"]) == first["value"]
    assert float(rows[0]["low"]) != first["low"]


@pytest.mark.slow
def test_a_sample_by_player_follows_only_the_sampled_players(tmp_path):
    outcome = league.grade(league.season(), tmp_path, sample=0.6, sample_by="player")
    league.grade(league.season(), tmp_path, limit=5)
    with plymill.connect(tmp_path / "lake", run=outcome.run) as connection:
        (sampled,) = connection.sql(
            "SELECT count(DISTINCT white) FROM games JOIN run_games USING (game_id) "
            "WHERE white_sampled"
        ).fetchall()[0]
    assert 20 < sampled < league.PLAYERS
    results = plymill.compare(tmp_path / "lake", run=outcome.run, ply_games=1)
    where = {"statistic": "spearman", "metric": "acpl"}
    assert figure(results.tables["tracking"], **where, subset="blitz", level="1")["n"] == sampled
    assert figure(results.tables["tracking"], **where)["n"] == 2 * outcome.graded
    assert any(f"only the {sampled} sampled players" in caveat for caveat in results.caveats)
    assert not any("pools" in caveat for caveat in results.caveats)
    pooled = " ".join(plymill.calibrate(tmp_path / "lake").caveats)
    assert "pools 2 runs that chose their games differently" in pooled
    assert "--limit" in pooled


def test_a_dozen_unrated_games_give_no_figure(sample_lake):
    results = plymill.compare(sample_lake)
    (finding,) = results.findings
    assert finding.startswith("There is too little data to compare the metrics.")
    for name in TABLE_NAMES[:-1]:
        assert set(results.tables[name]["value"].to_pylist()) <= {None}
    with pytest.raises(plymill.UsageError, match="does not record whether"):
        plymill.compare(sample_lake, has_evals=True)


@pytest.mark.slow
def test_an_empty_selection_says_so(lake):
    results = plymill.compare(lake, min_rating=3000)
    assert "too little data" in results.findings[0]
    assert results.caveats == ("The filters leave none of the 1,000 graded games.",)
    assert not any(map(len, results.tables.values()))


def test_analyses_are_never_pooled(sample_lake, tmp_path):
    shutil.copytree(sample_lake, tmp_path / "lake")
    league.grade(league.season()[:3], tmp_path)
    with pytest.raises(plymill.UsageError, match="Choose one with --analysis"):
        plymill.compare(tmp_path / "lake")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"speed": "blitz"}, "no keyword `speed`. Did you mean `speeds`"),
        ({"method": "chessanalysis"}, "has no game score"),
        ({"ply_games": 0}, "ply_games"),
        ({"seed": "1'"}, "seed"),
    ],
)
def test_a_wrong_argument_is_refused_by_name(lake, arguments, message):
    with pytest.raises(plymill.UsageError, match=message):
        plymill.compare(lake, **arguments)


def test_ctrl_c_during_a_query_is_an_interruption():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    ctrl_c = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])
    try:
        # DuckDB notices Ctrl-C late if another thread takes this query's one long task.
        with duckdb.connect(config={"threads": 1}) as connection, pytest.raises(KeyboardInterrupt):
            ctrl_c.start()
            with explained_query_errors():
                connection.sql("SELECT sum(hash(range)) FROM range(40_000_000_000)").fetchall()
    finally:
        ctrl_c.cancel()
        signal.signal(signal.SIGINT, previous)


@pytest.mark.slow
@pytest.mark.parametrize("name", TABLE_NAMES)
def test_a_table_that_is_asked_for_alone_has_the_same_rows(lake, results, name):
    alone = plymill.compare(lake, tables=name)
    assert alone.tables == {name: results.tables[name]}
    assert (alone.findings, alone.caveats) == ((), results.caveats)


def test_an_unknown_table_is_refused_with_the_known_ones(lake):
    with pytest.raises(plymill.UsageError, match=r"no table 'winner'.*winners"):
        plymill.compare(lake, tables=["winner"])
