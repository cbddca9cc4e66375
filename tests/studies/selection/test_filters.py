"""A filter picks the same games from a lake as from the dump."""

import pytest

import plymill
from plymill.pipeline.ingest.selection.arguments import make_filters
from plymill.pipeline.query.filters import filter_condition
from plymill.schemas.analysis import EMBEDDED
from plymill.schemas.selection import Filters
from plymill.statistics.workspace import Workspace
from plymill.studies.selection.sample import select_games
from tests.harness import league

ODD_TAGS = [
    {"WhiteElo": "?"},
    {"Event": "Casual game"},
    {"Event": "Club night"},
    {"BlackTitle": "bot"},
    {"WhiteTitle": "GM"},
    {"Termination": "Time forfeit"},
    {"UTCDate": "????.??.??"},
    {"TimeControl": "?"},
    {"White": "Émile O'Neil"},
    {"Black": "?"},
    {"TimeControl": "120+0"},  # with first clocks of one minute, that is berserk
    {"TimeControl": "600+0"},
]
CASES = [
    {"min_rating": 1300, "max_rating": 1700},
    {"speeds": ["bullet", "rapid"]},
    {"since": "2024-01-05", "until": "2024-02-12"},
    {"players": [" émile o'neil", league.HOSTILE, "PLAYER7"]},
    {"rated": True},
    {"rated": False},
    {"variants": ["chess960"]},
    {"terminations": ["Time Forfeit"]},
    {"bots": True},
    {"bots": False, "has_evals": True},
    {"min_plies": 38, "max_plies": 38},
    {"berserk": True},
    {"berserk": False},
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filters")
    league.grade([league.game(n, **tags) for n, tags in enumerate(ODD_TAGS + [{}] * 28)], folder)
    return folder


def test_every_filter_has_a_case():
    assert {name for case in CASES for name in case} == set(Filters.__struct_fields__)


@pytest.mark.parametrize("filters", CASES, ids=lambda case: "-".join(case))
@pytest.mark.slow
def test_a_filter_means_what_it_means_to_grade(folder, filters):
    outcome = plymill.grade(
        folder / "league.pgn", folder / "lake", evals="embedded", jobs=1, **filters
    )
    with plymill.connect(folder / "lake") as connection:
        condition = filter_condition(make_filters(filters), EMBEDDED)
        select_games(Workspace(connection), condition, has_members=False)
        chosen = connection.sql("SELECT game_id FROM selected ORDER BY 1").fetchall()
        by_grade = f"SELECT game_id FROM run_games WHERE run = '{outcome.run}' ORDER BY 1"
        assert chosen == connection.sql(by_grade).fetchall()
    assert len(chosen) < 40
    assert chosen or "variants" in filters
