"""What a report says of a search's error."""

import re

import pytest

import plymill
from plymill.schemas.analysis import Analysis, EngineIdentity
from plymill.studies.selection.search_error import known_error
from plymill.workers.engine.install import STOCKFISH
from plymill.workers.passes.presets import BUDGETS, Search
from tests.conftest import SAMPLE
from tests.passes.shards import released

OTHER = EngineIdentity("Stockfish 16", None, "0")


def said(analysis, acpl=None):
    return known_error(analysis.name, analysis.engine.name, analysis.shown_settings, acpl)


@pytest.mark.parametrize("preset", BUDGETS)
@pytest.mark.parametrize(
    ("acpl", "players"), [(90, "amateurs"), (17, "masters"), (0, "world champions")]
)
def test_every_preset_has_the_error_for_the_level_of_the_games(preset, acpl, players):
    text = said(Search(preset).analysis(STOCKFISH), acpl)
    assert re.findall(r"games of ([a-z ]+) with far deeper", text) == [players]
    assert f"`{preset}` with Stockfish 17.1" in text


def test_without_a_level_all_are_given():
    assert said(Search().analysis(STOCKFISH)).count("missed a game's accuracy") == 3


def test_an_older_search_of_the_same_name_has_its_own_error():
    def bias(analysis):
        return float(re.search(r"was ([0-9.]+) too high", said(analysis, 10))[1])

    assert bias(released("17.1-bulk")) > bias(Search("bulk").analysis(STOCKFISH)) + 3


def test_the_error_names_the_engine_that_it_was_measured_with():
    debians = released("15.1-bulk").engine
    assert "`bulk` with Stockfish 15.1" in said(Search("bulk").analysis(debians), 60)
    assert "`bulk` with Stockfish 17.1" in said(Search("bulk").analysis(OTHER), 60)


def test_a_search_without_a_model_does_not_get_the_error_of_one_that_has_it():
    text = said(released("99-bulk"), 60)
    assert "has not been measured" in text
    assert "centipawn scale of Stockfish 99" in text


def test_a_tuned_model_does_not_get_the_shipped_ones_error():
    settings = Search("bulk").analysis(STOCKFISH).settings
    assert "not been measured" in said(Analysis.of_engine(STOCKFISH, "bulk-tuned", settings))


def test_only_evals_that_were_not_converted_are_said_to_have_their_own_scale():
    assert "centipawn scale" in said(Search(depth=12).analysis(OTHER))
    assert "centipawn scale" not in said(Search("deep").analysis(OTHER))
    assert "centipawn scale" not in said(Search(depth=12).analysis(STOCKFISH))


@pytest.mark.parametrize(
    ("search", "is_shallow"),
    [
        ({"depth": 4}, True),
        ({"depth": 24}, False),
        ({"nodes": 300}, True),
        ({"nodes": 1_000_000}, False),
    ],
)
def test_only_a_shallow_search_is_called_shallow(search, is_shallow):
    assert ("shallow" in said(Search(**search).analysis(STOCKFISH))) == is_shallow


@pytest.mark.slow
def test_a_study_takes_the_level_from_the_games_that_it_chose(stockfish, tmp_path):
    plymill.grade(SAMPLE, tmp_path, preset="bulk", jobs=1)
    for white, players in (("Anderssen%", "amateurs"), ("Kasparov%", "masters|champions")):
        where = f"white LIKE '{white}'"
        caveats = " ".join(plymill.estimate(tmp_path, "acpl", where=where).caveats)
        with plymill.connect(tmp_path) as lake:
            chosen = f"SELECT game_id FROM games WHERE {where}"
            [(acpl,)] = lake.sql(
                f"SELECT avg(acpl) FROM player_games WHERE game_id IN ({chosen})"
            ).fetchall()
        assert f"an ACPL of {acpl:.0f}." in caveats
        assert re.search(f"({players}) with far deeper evals", caveats)
