"""`sample_weight` and the warning about it, against counts of the dump and against the studies."""

import collections
import shutil
from pathlib import Path

import duckdb
import pytest

import plymill
from plymill.api.querying import explained_query_errors, export_script
from plymill.api.session import Session
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.compaction import compact
from plymill.schemas.analysis import Analysis
from plymill.schemas.tasks import Outcome, TaskNotice
from tests.harness import league
from tests.harness.dumps import dump, game, movetext
from tests.harness.inline import grade_embedded, shard_ids
from tests.harness.older import downgrade
from tests.sampling.test_designs import cell, listed, lowest, text

pytestmark = pytest.mark.slow

GAMES = range(150)
OTHER = Analysis("other", None, {})
WEIGHTS = "SELECT game_id, color, sample_weight FROM player_games"


def by_game(connection, query=WEIGHTS):
    rows = connection.sql(query).fetchall()
    sides = [{row[0]: row[2] for row in rows if row[1] == color} for color in ("white", "black")]
    assert sides[0] == sides[1] and len(rows) == 2 * len(sides[0])
    return sides[0]


def weights(lake, **scope):
    with plymill.connect(lake, **scope) as connection:
        return by_game(connection)


def of_bands(size):
    expected = {}
    for name in set(map(cell, GAMES)):
        members = [number for number in GAMES if cell(number) == name]
        expected |= dict.fromkeys(lowest(members, size), max(len(members) / size, 1))
    return pytest.approx(expected)


def warnings_of(caplog, lake, **scope):
    caplog.clear()
    with Session(lake=lake, **scope) as session:
        for _ in range(2):
            with session.rows("SELECT count(analysis) FROM games; SELECT 1") as rows:
                rows.read_all()
    return [message for message in caplog.messages if "weights" in message]


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    return dump(tmp_path_factory.mktemp("weights") / "month.pgn", map(text, GAMES))


@pytest.fixture(scope="module")
def banded(month):
    """A small and a large sample by band, and all games under another analysis."""
    lake = month.parent / "banded"
    runs = [grade_embedded(month, lake, per_band=size).run for size in (5, 10)]
    grade_embedded(month, lake, analysis=OTHER)
    return lake, runs


@pytest.fixture
def copy(banded, tmp_path):
    return shutil.copytree(banded[0], tmp_path / "lake")


def test_the_weight_is_that_of_the_chosen_runs(banded):
    lake, (small, large) = banded
    assert weights(lake, run=small) == of_bands(5)
    assert weights(lake, run=[small, large]) == of_bands(10)


def test_each_analysis_has_its_own_weights_in_the_stock_shell_too(banded):
    for connection in (
        plymill.connect(banded[0]),
        duckdb.connect().execute(export_script(banded[0])),
    ):
        assert by_game(connection, f"{WEIGHTS} WHERE analysis = 'embedded'") == of_bands(10)
        others = by_game(connection, f"{WEIGHTS} WHERE analysis = 'other'")
        assert list(others.values()) == [1] * len(GAMES)


def test_a_query_without_the_column_reads_no_list_of_games(copy):
    shutil.rmtree(copy / "run_games")
    with plymill.connect(copy, "embedded") as connection:
        for query in (
            "SELECT avg(acpl) FROM player_games",
            "SELECT * EXCLUDE (sample_weight) FROM player_games",
            "WITH p AS (FROM player_games) SELECT a.acpl FROM p AS a JOIN p AS b USING (game_id)",
        ):
            assert connection.sql(query).fetchall()
        with pytest.raises(plymill.PlymillError, match="plymill verify"), explained_query_errors():
            connection.sql(WEIGHTS).fetchall()


@pytest.mark.parametrize(
    ("selections", "weight"),
    [
        ([{}], 1),
        ([{"sample": 0.25}], 4),
        ([{"sample": 0.25}, {"sample": 0.5}], 1),
        ([{"sample": 0.25}, {"sample": 0.25, "seed": 1}], 1),
        ([{"limit": 5}], 1),
    ],
)
def test_without_a_design_the_weight_needs_no_file(month, tmp_path, caplog, selections, weight):
    for selection in selections:
        grade_embedded(month, tmp_path, **selection)
    shutil.rmtree(tmp_path / "run_games")
    assert set(weights(tmp_path).values()) == {weight}
    assert warnings_of(caplog, tmp_path) == []


def test_unequal_weights_get_one_warning_that_names_the_analysis(banded, caplog):
    lake, (small, _) = banded
    [warning] = warnings_of(caplog, lake, run=small)
    assert "sample_weight, or use `plymill estimate`" in warning
    [warning] = warnings_of(caplog, lake)
    assert warning.startswith("The games of embedded were")
    assert warnings_of(caplog, lake, analysis="other") == []


@pytest.mark.parametrize("selection", [{"sample_games": 20}, {"per_band": 999}])
def test_a_design_with_equal_weights_gets_no_warning(month, tmp_path, caplog, selection):
    done = grade_embedded(month, tmp_path, **selection)
    assert set(weights(tmp_path).values()) == {len(GAMES) / done.graded}
    assert warnings_of(caplog, tmp_path) == []


def test_grading_the_rest_makes_the_weights_equal(month, copy, caplog):
    grade_embedded(month, copy, min_plies=1)
    assert set(weights(copy, analysis="embedded").values()) == {1}
    assert warnings_of(caplog, copy) == []


@pytest.mark.parametrize("selection", [{"per_band": 5, "seed": 1}, {"limit": 30}])
def test_unknown_chances_give_every_game_the_weight_one(month, copy, caplog, selection):
    grade_embedded(month, copy, **selection)
    assert set(weights(copy, analysis="embedded").values()) == {1}
    [warning] = warnings_of(caplog, copy)
    assert "not known" in warning and "--run" in warning


def test_a_graded_game_that_no_run_lists_has_no_weight(month, tmp_path):
    [slow] = lowest(GAMES, 15) - lowest(GAMES, 14)

    def fail_one(area, ref):
        return TaskNotice(ref, Outcome.FAILED, "no") if slow in shard_ids(area, ref) else None

    options = {"sample_games": 40, "random_order": True, "shard_games": 5}
    done = grade_embedded(month, tmp_path, intercept=fail_one, **options)
    assert done.graded > done.fair_sample
    assert collections.Counter(weights(tmp_path).values()) == {
        len(GAMES) / done.fair_sample: done.fair_sample,
        0: done.graded - done.fair_sample,
    }


def test_weights_outlast_a_replaced_game_a_compaction_and_an_older_format(banded, copy, tmp_path):
    large = banded[1][1]
    number = int(min(listed(copy, large))[1:])
    fuller = text(number).replace(movetext(0, 2), movetext(0, 6))
    assert grade_embedded(dump(tmp_path / "more.pgn", [fuller]), copy).replaced == 1
    compact(Lake.open(copy))
    downgrade(copy)
    assert weights(copy, run=large) == of_bands(10)


def test_the_prompt_gets_the_weights_of_a_commit_that_it_moves_to(month, tmp_path, caplog):
    for number in (900, 901):
        grade_embedded(dump(tmp_path / f"{number}.pgn", [game(number)]), lake := tmp_path / "lake")
    with Session(lake=lake) as session:
        grade_embedded(month, lake, per_band=5)
        compact(Lake.open(lake))
        with session.rows("SELECT sum(sample_weight) / 2 AS games FROM player_games") as rows:
            assert rows.read_all()["games"].to_pylist() == [pytest.approx(len(GAMES) + 2)]
    assert caplog.text.count("unequal weights") == 1


@pytest.mark.parametrize("lake", ["lake-1", "lake-2", "lake-3"])
def test_the_lakes_of_earlier_releases_have_the_column(lake, tmp_path):
    copy = shutil.copytree(Path(__file__).parent.parent / "release" / lake, tmp_path / "lake")
    with Session(lake=copy, analysis="all") as session:
        query = "SELECT min(sample_weight) >= 1 FROM player_games"
        assert session.connection.sql(query).fetchall() == [(True,)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "selections",
    [
        [
            {"sample_players": 20, "games_per_player": 2},
            {"sample_players": 8, "games_per_player": 5},
        ],
        [{"per_band": 20}, {"limit": 30}],
    ],
)
def test_the_weighted_mean_is_the_studys(tmp_path, selections):
    for selection in selections:
        league.grade(league.season()[:200], tmp_path, **selection)
    table = plymill.compare(tmp_path / "lake").tables["distributions"]
    with plymill.connect(tmp_path / "lake") as connection:
        query = "SELECT weighted_avg(acpl, sample_weight) FROM player_games"
        [(mean,)] = connection.sql(query).fetchall()
    assert mean == pytest.approx(league.figure(table, statistic="mean", metric="acpl")["value"])
