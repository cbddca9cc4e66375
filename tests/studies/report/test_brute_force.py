"""Every table and chart of a report against brute force, under each design of a sample."""

import dataclasses
import functools
import random
from unittest import mock

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv

import plymill
from plymill.pipeline.coordinator.jobs import grade_run
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.ingest.selection.arguments import make_selection
from plymill.pipeline.lake.earlier_runs import EarlierRuns
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.analysis import Analysis
from plymill.schemas.tables import with_columns
from plymill.studies.compare.tables import whose_play
from plymill.studies.render.charts import Chart, Density, Picture
from plymill.workers import shard
from tests.harness import league
from tests.harness.inline import InlineExecutor, grade_embedded
from tests.studies.report import brute_force

pytestmark = pytest.mark.slow

BY_PLAYER = {"sample": 0.7, "sample_by": "player"}
# How the cheap search chose its games, and how the deep search chose its own.
DESIGNS = {
    "all games": ({}, {"sample_games": 450}),
    "a fraction": ({"sample": 0.6}, {"sample": 0.6, "seed": 1}),
    "a fixed size": ({"sample_games": 500}, {"per_band": 70}),
    "per band": ({"per_band": 130}, {"from_run": True, "sample": 0.6}),
    "per band, unweighted": ({"per_band": 130}, {"per_band": 70}),
    "by player": (BY_PLAYER, BY_PLAYER | {"sample": 0.55}),
    "games per player": (
        {"sample_players": 60, "games_per_player": 12},
        {"from_run": True, "per_band": 80},
    ),
    "a budget": ({"random_order": True}, {"sample_games": 300}),
}


@functools.cache
def games():
    """Enough players for a figure in each of three rating bands, and mostly at one speed."""
    made = {}
    for number in range(800):
        dice = random.Random(f"sides {number}")
        white, black = dice.sample(range(80), 2)
        game = league.game(
            number,
            (white * 5 // 8, black * 5 // 8),
            White=f"Player{white}",
            Black=f"Player{black}",
            TimeControl="60+0" if number % 4 == 0 else "300+0",
            WhiteAccuracy=dice.randint(50, 99),
            BlackAccuracy=dice.randint(50, 99),
        )
        made[game.id] = game
    return made


def search(read, is_cheap, candidates, **options):
    """In place of an engine: the league's evals, which a cheap search stretches and blurs."""
    rows = read(candidates, **options)
    plies = zip(rows.plies["game_id"].to_pylist(), rows.plies["ply"].to_pylist(), strict=True)
    evals = np.array([games()[game].evals[ply - 1] for game, ply in plies])
    if is_cheap:
        evals = evals * 1.3 + evals % 31
    columns = {"eval_cp": pa.array(evals.astype("i4"))}
    return dataclasses.replace(rows, plies=with_columns(rows.plies, columns))


def grade(folder, name, selection, source=None):
    """Returns the run."""
    analysis, sent = Analysis(name, None, {}), []
    searching = functools.partial(search, shard.read_candidates, name == "cheap")
    with mock.patch.object(shard, "read_candidates", searching):
        if not selection.get("from_run"):
            return grade_embedded(
                folder / "league.pgn",
                folder / "lake",
                analysis=analysis,
                intercept=lambda *_: sent.append(1),
                stop=lambda: selection.get("random_order", False) and len(sent) > 10,
                shard_games=50 if selection.get("random_order") else 1000,
                **selection,
            ).run
        lake = Lake.open(folder / "lake")
        options = {key: value for key, value in selection.items() if key != "from_run"}
        chosen = make_selection(options | {"from_runs": (source,)})
        return grade_run(
            lake,
            Request((), chosen, analysis, earlier_runs=EarlierRuns.of(lake.state, (source,))),
            lambda area: InlineExecutor(area, lambda *_: None),
            shard_games=1000,
            should_stop=lambda: False,
            on_progress=lambda _: None,
        ).run


def listed(lake, analysis):
    """The weight of each game of the analysis's one run, and its sampled sides."""
    query = "SELECT game_id, weight, white_sampled, black_sampled FROM run_games"
    with plymill.connect(lake, analysis) as connection:
        rows = connection.sql(query).fetchall()
    sampled = {
        (game, color)
        for game, _, *flags in rows
        for color, flag in zip(("white", "black"), flags, strict=True)
        if flag is not False
    }
    return {game: weight for game, weight, *_ in rows}, sampled


@pytest.fixture(scope="module", params=DESIGNS)
def design(request, tmp_path_factory):
    """The lake, whether to weigh, and the whole, deep and cheap samples."""
    folder, (first, second) = tmp_path_factory.mktemp("design"), DESIGNS[request.param]
    (folder / "league.pgn").write_text("".join(game.text for game in games().values()))
    grade(folder, "deep", second, grade(folder, "cheap", first))
    lake, weighted = folder / "lake", "unweighted" not in request.param
    (whole, sampled), (deep, deep_sampled) = listed(lake, "cheap"), listed(lake, "deep")
    # With one seed, the smaller of two samples lies within the larger.
    both = np.multiply if "seed" in second else max
    part = {game: both(whole[game], deep[game]) for game in whole.keys() & deep.keys()}
    assert 200 < len(part) < len(whole)
    if not weighted:
        part = {game: weight / whole[game] for game, weight in part.items()}
        whole = dict.fromkeys(whole, 1.0)
    samples = [brute_force.Sample(lake, "cheap", whole, sampled)]
    for name in ("deep", "cheap"):
        samples.append(brute_force.Sample(lake, name, part, sampled & deep_sampled))
    yield lake, weighted, samples
    for sample in samples:
        sample.connection.close()


@pytest.fixture(scope="module", params=["plain", "corrected"])
def report(request, design, tmp_path_factory):
    """The report's tables and charts, and the study by brute force."""
    lake, weighted, samples = design
    bundle, charts = tmp_path_factory.mktemp("bundle"), {}
    deep = "deep" if request.param == "corrected" else None

    def keep(chart):
        charts[id(chart)] = chart
        return b""

    with (
        mock.patch.object(Picture, "svg", property(keep)),
        mock.patch.object(whose_play, "_FAR_MISS", 1),  # the league's results ignore its ratings
        league.two_methods(),
    ):
        plymill.report(lake, "cheap", bundle=bundle, weighted=weighted, correct_with=deep)
    as_text = csv.ConvertOptions(column_types={"level": pa.string()})
    tables = {
        file.stem: csv.read_csv(file, convert_options=as_text).to_pylist()
        for file in bundle.glob("tables/*.csv")
    }
    return tables, list(charts.values()), brute_force.Study(*(samples if deep else samples[:1]))


def test_every_figure(report):
    tables, _, study = report
    checked, wrong = set(), []
    for name in tables.keys() - {"disputed_games", "ranking"}:
        for figure in tables[name]:
            if figure["value"] is None:
                continue
            expected = study.value(name, figure)
            if figure["statistic"].endswith(("_rate", "verdicts", "wins", "stronger")):
                expected = np.clip(expected, 0, 1)  # a correction can leave that range
            if not np.isclose(figure["value"], expected, rtol=1e-4, atol=2e-6).any():
                wrong.append((name, *figure.values(), expected))
            checked.add(name)
    assert not wrong, "\n".join(map(str, [len(wrong), *wrong[:: len(wrong) // 15 + 1]]))
    # In some designs, too few players have ten games at one speed.
    assert tables.keys() - checked <= {"disputed_games", "ranking", "reliability"}


def test_a_metrics_range_of_places_follows_from_the_paired_differences(report):
    tables, _, _ = report

    def rows(table, statistic):
        wanted = (statistic, "all", "all")
        return [r for r in tables[table] if (r["statistic"], r["subset"], r["level"]) == wanted]

    gaps = [g for g in rows("winners", "better_side_wins_difference") if g["low"] is not None]
    beats = {(g["metric"], g["versus"]) for g in gaps if g["low"] > 0}
    beats |= {(g["versus"], g["metric"]) for g in gaps if g["high"] < 0}
    places = rows("ranking", "better_side_wins_place")
    assert len(places) == len(brute_force.METRICS)
    for place in places:
        assert place["low"] == 1 + sum(loser == place["metric"] for _, loser in beats)
        assert place["high"] == len(places) - sum(winner == place["metric"] for winner, _ in beats)


def test_the_disputed_games(report):
    tables, _, study = report
    rows = study.samples[0].ranked
    for metric in list(brute_force.METRICS)[1:]:
        widest = sorted(abs(brute_force.percentile_gaps(rows, metric)), reverse=True)[:10]
        gaps = [abs(game["gap"]) for game in tables["disputed_games"] if game["metric"] == metric]
        assert gaps == pytest.approx(widest)


def test_every_point_of_a_chart_is_a_figure_of_a_table(report):
    tables, charts, _ = report
    columns = ("statistic", "metric", "subset", "level", "value", "low", "high")
    figures = {tuple(map(row.get, columns)) for rows in tables.values() for row in rows}
    charts = [chart for chart in charts if isinstance(chart, Chart)]
    assert len(charts) >= 15
    for chart in charts:
        points = [point for series in chart.series.values() for point in series.values()]
        points += [end for ends in chart.bands.values() for end in ends]
        assert {tuple(getattr(point, name) for name in columns) for point in points} <= figures


def test_the_histograms_and_the_density(report):
    _, charts, study = report
    rows = study.samples[0].sides
    (density,) = (chart for chart in charts if isinstance(chart, Density))
    edges = density.x.edges, density.y.edges
    values = [
        np.clip(rows[name] + 1e-9, axis[0], axis[-1])
        for name, axis in zip(("acpl", "accuracy_lichess"), edges, strict=True)
    ]
    percents, *_ = np.histogram2d(*values, edges, weights=100 * rows["w"] / rows["w"].sum())
    assert density.percents == pytest.approx(percents, abs=1e-5)
    assert density.x.percents == pytest.approx(percents.sum(axis=1), abs=1e-5)
    assert density.y.percents == pytest.approx(percents.sum(axis=0), abs=1e-5)
