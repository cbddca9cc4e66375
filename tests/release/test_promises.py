"""What a release promises: its names stay, and its lakes open."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import plymill
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.compaction import compact
from plymill.pipeline.maintenance.verification import verify
from plymill.schemas.tables import PLIES
from tests.harness.dumps import dump, game, globbed
from tests.harness.inline import grade_embedded
from tests.release import surface

HERE = Path(__file__).parent


def test_no_promised_name_has_gone():
    assert sorted(surface.promised() - surface.present()) == []


def test_a_new_public_name_is_promised_on_purpose():
    new = sorted(surface.present() - surface.promised())
    assert new == [], "to promise these, run `python -m tests.release.surface`"


@pytest.fixture(params=["lake-1", "lake-2", "lake-3", "lake-3-deleted", "lake-4"])
def lake(request, tmp_path):
    return shutil.copytree(HERE / request.param, tmp_path / request.param)


def recorded(lake):
    """Queries, with the answers that the release that wrote the lake gave there."""
    return json.loads((HERE / f"{lake.name}.json").read_text())


def answers(lake):
    with plymill.connect(lake, "all") as connection:
        return {
            query: [list(r) for r in connection.sql(query).fetchall()] for query in recorded(lake)
        }


@pytest.mark.slow
def test_a_released_lake_opens_whole(lake):
    assert verify(Lake.open(lake)).problems == ()
    assert answers(lake) == recorded(lake)
    with plymill.connect(lake) as connection:
        for table in ("games", "plies", "run_games", "rejects"):
            stored = pq.read_schema(next(lake.glob(f"{table}/**/*.parquet"))).names
            # The other stored columns of `plies` are shown by `moves`.
            columns = ", ".join(name for name in stored if table != "plies" or name in PLIES.names)
            shown = connection.sql(f"SELECT {columns} FROM {table} ORDER BY ALL").fetchall()
            assert shown == globbed(lake, table, columns)


@pytest.mark.slow
def test_a_released_lake_can_be_compacted_and_added_to(lake, tmp_path):
    before = answers(lake)
    compacted = compact(Lake.open(lake))
    assert compacted.files_after < compacted.files_before
    assert answers(lake) == before
    assert grade_embedded(dump(tmp_path / "new.pgn", [101, 102]), lake).graded == 2
    assert verify(Lake.open(lake)).problems == ()


def test_a_released_lake_still_keeps_its_deleted_games_out(tmp_path):
    lake = shutil.copytree(HERE / "lake-3-deleted", tmp_path / "lake")
    games = [game(6), game(50, Black="LEAVER"), game(51, date="2023.12.31"), game(52)]
    summary = grade_embedded(dump(tmp_path / "new.pgn", games), lake)
    assert (summary.graded, summary.filtered_by_reason) == (1, {"deleted": 3})


def test_a_lake_of_format_4_keeps_out_a_player_of_one_site_and_restores_old_games(tmp_path):
    """It has deleted `leaver`, whose game 3 was on Lichess, and game 8 was too old for `keep`."""
    lake = shutil.copytree(HERE / "lake-4", tmp_path / "lake")
    elsewhere = game(52, Site="Chess.com", White="leaver")
    games = [game(3), game(50, Black="LEAVER"), elsewhere, game(8, date="2020.01.01")]
    summary = grade_embedded(dump(tmp_path / "new.pgn", games), lake)
    assert (summary.graded, summary.filtered_by_reason) == (2, {"deleted": 2})
    days = [str(run.expired_until) for run in Lake.open(lake).state.runs.values()]
    assert sorted(days) == ["2022-12-31", "None", "None"]
