"""Queries and commands while another process removes the files that they read."""

import duckdb
import pytest

import plymill
from plymill.api.session import Session
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.compaction import compact
from plymill.pipeline.maintenance.removal import drop_analysis
from plymill.pipeline.query.paths import Paths
from plymill.studies.selection.study import Study
from tests.harness.dumps import dump, game, movetext
from tests.harness.inline import grade_embedded


@pytest.fixture
def lake(tmp_path):
    grade_embedded(dump(tmp_path / "a.pgn", [game(1, moves=movetext(1, 4)), 2]), tmp_path / "lake")
    grade_embedded(dump(tmp_path / "b.pgn", [3]), tmp_path / "lake")
    return tmp_path / "lake"


def replace_a_game(lake):
    grade_embedded(dump(lake.parent / "c.pgn", [1]), lake)


CHANGES = {
    "it was compacted": lambda lake: compact(Lake.open(lake)),
    "some games were replaced": replace_a_game,
    "the analysis embedded was dropped": lambda lake: drop_analysis(Lake.open(lake), "embedded"),
}


@pytest.mark.slow
@pytest.mark.parametrize("cause", CHANGES)
def test_a_python_connection_names_the_cause(lake, cause):
    with plymill.connect(lake) as connection:
        CHANGES[cause](lake)
        with pytest.raises(duckdb.Error, match=f"{cause}.*Reconnect"):
            connection.sql("FROM moves").fetchall()


def answer(session, query):
    with session.rows(query) as rows:
        return rows and rows.read_all().to_pylist()


@pytest.mark.slow
def test_the_prompt_goes_on_and_keeps_the_users_tables(lake):
    with Session(lake=lake) as session:
        answer(session, "CREATE TABLE mine AS SELECT count(*) AS plies FROM moves")
        replace_a_game(lake)
        script = (
            "INSERT INTO mine VALUES (0); INSERT INTO mine SELECT count(*) FROM moves; FROM mine"
        )
        assert [row["plies"] for row in answer(session, script)] == [28, 0, 36]
        assert answer(session, "SELECT plies FROM analyses") == [{"plies": 36}]


def test_a_query_starts_again_if_its_files_go_after_it_was_planned(lake, monkeypatch):
    of_groups, pending = Paths.of_groups, []

    def overtaken(*arguments):
        paths = of_groups(*arguments)
        if pending:
            compact(Lake.open(pending.pop()))
        return paths

    monkeypatch.setattr(Paths, "of_groups", overtaken)
    with Session(lake=lake) as session:
        pending.append(lake)
        assert answer(session, "SELECT max(ply) AS last FROM moves") == [{"last": 12}]
    assert not pending


@pytest.mark.slow
def test_a_study_starts_again(lake, monkeypatch):
    expected = plymill.compare(lake).tables
    sample_plies, pending = Study.sample_plies, [lake]

    def overtaken(study, games):
        if pending:
            compact(Lake.open(pending.pop()))
        return sample_plies(study, games)

    monkeypatch.setattr(Study, "sample_plies", overtaken)
    assert plymill.compare(lake).tables == expected
