"""`--metric` as a column of `player_games` and `players`, and the advice on a wrong one."""

import codecs
import itertools
import shutil
import statistics
from pathlib import Path

import duckdb
import pytest

import plymill
from plymill.api.querying import export_script
from plymill.base.errors import UsageError
from plymill.pipeline.query.metric_files import load_metrics, metric_toml, shipped_texts
from tests.harness import league
from tests.query.test_layer_versions import add_positions

GAMES = [league.game(number, (number % 3, 3 + number % 2)) for number in range(12)]
OLDER_LAKES = sorted((Path(__file__).parents[1] / "release").glob("lake-?"))


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("metrics")
    league.grade(GAMES, folder)
    return folder / "lake"


def ask(lake, query, *metrics, **keywords):
    with plymill.connect(lake, metrics=metrics, **keywords) as connection:
        return connection.sql(query).fetchall()


def losses(game, color):
    evals, sign = [15, *(max(min(cp, 1000), -1000) for cp in game.evals)], 1 - 2 * color
    return [max(sign * (a - b), 0) for a, b in itertools.pairwise(evals)][color::2]


def test_an_aggregate_is_a_column_of_player_games_and_its_mean_one_of_players(lake):
    expected, by_player = {}, {}
    for game in GAMES:
        for color, (side, name) in enumerate([("white", game.white), ("black", game.black)]):
            expected[game.id, side] = statistics.stdev(losses(game, color))
            by_player.setdefault(name, []).append(expected[game.id, side])
    metric = "Order = stddev(cp_loss)"  # a keyword of SQL is a name like any other
    sides = ask(lake, 'SELECT (game_id, color), "order" FROM player_games', metric)
    assert dict(sides) == pytest.approx(expected)
    means = {name: statistics.mean(values) for name, values in by_player.items()}
    assert dict(ask(lake, 'SELECT player, "order" FROM players', metric)) == pytest.approx(means)


def test_a_count_is_zero_and_a_mean_null_where_no_move_meets_the_condition(lake, tmp_path):
    for name, expression in (("late", "count(*)"), ("loss", "avg(cp_loss)")):
        (tmp_path / f"{name}.toml").write_text(f"expression = '{expression}'\nonly = 'ply > 38'")
    query = "SELECT DISTINCT ply_count, late, loss IS NULL FROM player_games ORDER BY 1"
    found = ask(lake, query, *sorted(tmp_path.iterdir()))
    assert found == [(30, 0, True), (38, 0, True), (44, 3, False)]


def test_a_value_that_is_not_finite_is_null(lake):
    assert ask(lake, "SELECT count(x) FROM player_games", "x=sum(cp_loss) / 0") == [(0,)]


def test_a_good_move_counts_in_a_share_of_labels_but_not_in_a_count_of_them(lake):
    metrics = ("share=avg((judgement = 'inaccuracy')::INT)", "errors=count(judgement)")
    query = """SELECT bool_and(abs(share - inaccuracy_rate) < 1e-9), max(share) > 0,
        bool_and(errors = inaccuracies + mistakes + blunders) FROM player_games"""
    assert ask(lake, query, *metrics) == [(True, True, True)]


def test_a_game_without_the_layer_has_no_value_even_for_a_count(tmp_path):
    metric = "knights=count(*) FILTER (moved_piece = 'knight' AND ply <= 4)"
    league.grade(GAMES[:2], tmp_path)
    with pytest.raises(UsageError, match="plymill grade --positions"):
        ask(tmp_path / "lake", "SELECT 1", metric)
    add_positions(tmp_path / "lake")
    league.grade(GAMES[2:5], tmp_path)
    query = "SELECT knights, count(*) FROM player_games GROUP BY 1 ORDER BY 1"
    assert ask(tmp_path / "lake", query, metric) == [(1, 4), (None, 6)]
    shell = duckdb.connect().execute(export_script(tmp_path / "lake", metrics=metric))
    assert shell.sql(query).fetchall() == [(1, 4), (None, 6)]
    caveats = plymill.estimate(tmp_path / "lake", "knights", metrics=metric).caveats
    assert "covers only 2 of these 5 games" in " ".join(caveats)


@pytest.mark.slow
@pytest.mark.parametrize("released", OLDER_LAKES, ids=lambda path: path.name)
def test_it_works_in_the_lake_of_every_release(released, tmp_path):
    older = shutil.copytree(released, tmp_path / "lake")
    query = "SELECT count(acpl), max(abs(mine - acpl)) FROM player_games"
    [(sides, distance)] = ask(older, query, "mine=avg(cp_loss)", analysis="all")
    assert sides
    assert distance < 1e-9


@pytest.mark.parametrize(
    ("metric", "advice"),
    [
        ("x=avg(cp_los)", "Did you mean `cp_loss`"),
        ("x=cp_loss", "Use an aggregate"),
        ("x=7", "Use an aggregate"),
        ("x=avg(cp_loss) OVER ()", "no window function"),
        ("x=avg(is_blunder)", r"avg\(\(CONDITION\)::INT\)"),
        ("x=avg((eval_cp > 300)::INT)", "IS TRUE"),
        ("x=mode(san)", "VARCHAR, which has no mean"),
        ("x=avg(ply)) FROM games; --", "one SQL expression"),
        ("x=", "has no expression"),
        ("ACPL=avg(cp_loss)", "already named"),
        ("lichess=avg(cp_loss)", "already named"),
        ('a" AS b, "c=avg(cp_loss)', "cannot be a metric's name"),
        ("stddev(cp_loss)", "Give NAME=EXPRESSION"),
        ("guid_bratco", "Did you mean `guid_bratko`"),
        ("t3", "plymill grade --top-moves 4"),
        ("absent.toml", "absent.toml"),
    ],
)
def test_a_wrong_metric_gets_advice(lake, metric, advice):
    with pytest.raises(UsageError, match=advice):
        plymill.connect(lake, metrics=metric)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("", "empty"),
        ("expresion = 'avg(ply)'", "Did you mean `expression`"),
        ("expression = 'avg(ply)'\nrange = [1, 0]", "the least value and then the most"),
        ("expression = 'avg(ply)'\nonly = 'ply'", "takes a condition"),
        ("description = 'No such column.'", "no column of numbers"),
    ],
)
def test_a_wrong_file_gets_advice(lake, tmp_path, text, advice):
    (file := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(UsageError, match=advice):
        plymill.connect(lake, metrics=file)


def test_two_metrics_cannot_share_a_name_but_one_may_be_given_twice():
    assert len(load_metrics(["t1", "T1", "x=avg(ply)", "x = avg(ply)"])) == 2
    with pytest.raises(UsageError, match="Two metrics are named `x`"):
        load_metrics(["x=avg(ply)", "X=max(ply)"])


@pytest.mark.parametrize("name", shipped_texts())
def test_a_shipped_file_reads_back_however_it_is_saved(name, tmp_path):
    shipped, file = load_metrics([name]), tmp_path / f"{name}.toml"
    for text in (shipped_texts()[name], metric_toml(*shipped)):
        file.write_bytes(codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"))
        assert load_metrics([str(file)]) == shipped
