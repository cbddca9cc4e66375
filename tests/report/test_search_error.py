"""What the report says of a search's error, and what `grade` says of an engine."""

import pytest

import plymill
from plymill.pipeline.research.report.search_error import known_error
from plymill.schemas.analysis import EngineIdentity
from plymill.workers.engine.install import STOCKFISH
from plymill.workers.passes.presets import Search
from tests.harness.dumps import dump
from tests.harness.scripted_engine import canned_engine

NEWEST = EngineIdentity("Stockfish 19", None, "0")


def said(engine, **search):
    analysis = Search(**search).analysis(engine)
    return known_error(analysis.name, engine.name, analysis.shown_settings)


def test_a_measured_error_names_the_engine_that_it_was_measured_with():
    assert "`fine` with Stockfish 17.1 misses a game's accuracy by 1.5" in said(
        STOCKFISH, preset="fine"
    )
    assert "`standard` with Stockfish 15.1 misses" in said(STOCKFISH, preset="standard")


@pytest.mark.parametrize("name", ["Stockfish 16", "Stockfish 17.1", "Stockfish 19"])
def test_an_engine_without_a_model_does_not_get_the_error_of_one_that_has_it(name):
    text = said(EngineIdentity(name, "another network", "0"), preset="bulk")
    assert f"no model for {name}" in text
    assert "misses" not in text
    assert ("12 too high" in text) == (name == NEWEST.name)


@pytest.mark.parametrize("search", [{"preset": "standard"}, {"preset": "deep"}, {"depth": 12}])
def test_no_search_has_been_measured_with_another_engine(search):
    assert "has not been measured" in said(NEWEST, **search)


@pytest.mark.parametrize(
    ("search", "is_shallow"),
    [
        ({"depth": 4}, True),
        ({"depth": 24}, False),
        ({"nodes": 300}, True),
        ({"nodes": 1_000_000}, False),
        ({"analyse_nodes": 1_000_000}, False),
    ],
)
def test_only_a_shallow_search_is_called_shallow(search, is_shallow):
    assert ("shallow" in said(STOCKFISH, **search)) == is_shallow


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["bulk", "standard"])
def test_on_stockfish_19_grade_recommends_installing_first(tmp_path, caplog, preset):
    answer = ["info depth 1 score cp 1 nodes 1 pv e2e4", "bestmove e2e4"]
    engine = canned_engine(tmp_path, answer, name=NEWEST.name)
    games = dump(tmp_path / "a.pgn", [1])
    plymill.grade(games, tmp_path / "lake", preset=preset, engine=engine, min_rating=3500, jobs=1)
    (warning,) = (r.message for r in caplog.records if "plymill engine install" in r.message)
    assert "12 too high" in warning
    assert "plymill tune" not in warning.partition("plymill engine install")[0]
