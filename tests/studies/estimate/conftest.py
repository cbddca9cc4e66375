"""The lakes that the tests of `estimate` share."""

import pytest

import plymill
from tests.harness import league
from tests.studies.selection.test_designs import grade_cheaply


@pytest.fixture(scope="session")
def lake(tmp_path_factory):
    return league.season_lake(tmp_path_factory)


@pytest.fixture(scope="session")
def compared(lake):
    with league.two_methods():
        return plymill.compare(lake)


@pytest.fixture(scope="session")
def dump(tmp_path_factory):
    path = tmp_path_factory.mktemp("estimate") / "league.pgn"
    path.write_text("".join(game.text for game in league.season()))
    return path


@pytest.fixture(scope="session")
def designed(dump):
    """A banded sample under a cheap search, and half of it under the true evals."""
    lake = dump.parent / "designed"
    run = grade_cheaply(dump, lake, per_band=120).run
    plymill.grade(dump, lake, evals="embedded", per_band=60, jobs=1)
    return lake, run
