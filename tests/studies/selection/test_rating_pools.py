"""Ratings of different pools never meet in one figure or one stratum."""

from unittest import mock

import pytest

import plymill
from plymill.pipeline.coordinator.request import Request, to_be_read_again
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from tests.harness import league
from tests.harness.dumps import dump, game, globbed
from tests.harness.inline import grade_embedded

ONLINE = "rating_pool = 'lichess.org'"


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """The same ratings occur in both pools."""
    folder = tmp_path_factory.mktemp("pools")
    names = {"White": "Ahl, Ana", "Black": "Berg, Bo"}
    over_the_board = [league.game(n, site="Lund ", **names) for n in range(1000, 1040)]
    league.grade([*league.season()[:400], *over_the_board], folder)
    return folder / "lake"


def counts(table, **wanted):
    rows = (row for row in table.to_pylist() if wanted.items() <= row.items())
    return [(row["level"], row["n"], row["value"]) for row in rows]


@pytest.mark.slow
def test_figures_on_ratings_are_those_of_the_largest_pool_alone(lake):
    with league.two_methods():
        both, alone = (plymill.compare(lake, where=w, ply_games=5) for w in (None, ONLINE))
    for table, wanted in (
        ("distributions", {"split": "rating", "statistic": "mean"}),
        ("tracking", {}),
        ("reliability", {}),
    ):
        found = counts(both.tables[table], **wanted)
        assert found and found == counts(alone.tables[table], **wanted)
    overall = {"subset": "all", "split": "all", "statistic": "mean", "metric": "acpl"}
    assert counts(both.tables["distributions"], **overall)[0][1] == 880
    assert "lichess.org (400 games), fide (40 games)" in " ".join(both.caveats)
    assert "several pools" not in " ".join(alone.caveats)


@pytest.mark.slow
def test_slopes_by_rating_are_those_of_the_largest_pool_alone(lake):
    both, alone = (plymill.calibrate(lake, where=w).tables["slopes"] for w in (None, ONLINE))
    sizes = [[n for _, n, _ in counts(each, split="rating")] for each in (both, alone)]
    assert sizes[0] and sizes[0] == sizes[1]


@pytest.fixture
def one_band(tmp_path):
    relayed = [game(n, Site="Lund", WhiteFideId="123") for n in range(20, 30)]
    return dump(tmp_path / "a.pgn", [*range(20), *relayed])


@pytest.mark.slow
def test_a_sample_by_band_takes_its_games_from_each_pool(one_band, tmp_path):
    whole = grade_embedded(one_band, lake := tmp_path / "lake")
    drawn = grade_embedded(one_band, lake, per_band=5)
    with plymill.connect(lake, run=drawn.run) as connection:
        query = "SELECT rating_pool, count(*), sum(sample_weight) FROM player_games GROUP BY ALL"
        assert sorted(connection.sql(query).fetchall()) == [
            ("fide", 10, 20),
            ("lichess.org", 10, 40),
        ]
    again = plymill.grade(None, lake, from_run=whole.run, per_band=5, nodes=1, dry_run=True)
    assert [(each.cell, each.taken) for each in again.cells] == [
        ("blitz/1400", 5),
        ("blitz/1400/fide", 5),
    ]


@pytest.mark.slow
def test_a_sample_by_band_of_an_earlier_release_continues_unchanged(one_band, tmp_path):
    with mock.patch.object(Request, "continuing", lambda request, state: request):
        first = grade_embedded(one_band, lake := tmp_path / "lake", per_band=5)
    listed = globbed(lake, "run_games")
    Lake.open(lake).commit(lambda state: Change(runs=[to_be_read_again(state.runs[first.run])]))
    assert grade_embedded(one_band, lake, per_band=5).run == first.run
    assert len(listed) == 5 and globbed(lake, "run_games") == listed
