"""`plymill sql` says when a query reads a layer that some games lack."""

import pytest

import plymill
from plymill.api.session import Session
from tests.harness.dumps import dump
from tests.harness.inline import grade_embedded

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Two runs in one month, of which only the first has positions."""
    folder = tmp_path_factory.mktemp("layers")
    first = dump(folder / "a.pgn", [1, 2])
    covered = plymill.grade(first, folder / "lake", evals="embedded", positions=True, jobs=1)
    other = grade_embedded(dump(folder / "b.pgn", [2, 3, 4, 5]), folder / "lake")
    return folder / "lake", covered.run, other.run


@pytest.fixture(scope="module")
def session(graded):
    with Session(lake=graded[0]) as opened:
        yield opened


def warnings_of(session, query, caplog):
    caplog.clear()
    with session.rows(query) as rows:
        assert rows is None or rows.read_all().num_columns
    return caplog.messages


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) FROM positions",
        'SELECT white FROM games SEMI JOIN main."Positions" USING (game_id)',
        "CREATE TABLE mine AS FROM positions",
        "CREATE VIEW kings AS FROM positions WHERE piece = 'king'; FROM kings",
    ],
)
def test_a_partial_layer_is_named_with_its_size_and_the_cure(session, caplog, query):
    [warning] = warnings_of(session, query, caplog)
    assert "positions layer covers only 2 of the 5 games" in warning
    assert "`plymill grade --positions`" in warning


@pytest.mark.parametrize(
    ("view", "kinds"), [("errors", ["lines"]), ("lines", ["lines"]), ("drills", ["lines", "maia"])]
)
def test_a_missing_layer_is_named_each_time(session, caplog, view, kinds):
    for _ in range(2):
        warnings = warnings_of(session, f"SELECT count(*) FROM {view}", caplog)
        assert [each.partition(" of embedded")[0] for each in warnings] == [
            f"The {kind} layer covers none of the 5 games" for kind in kinds
        ]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) AS errors, 'positions' FROM plies -- lines",
        "WITH errors AS (FROM plies WHERE is_blunder) FROM errors",
        "DESCRIBE positions",
        "SHOW TABLES",
    ],
)
def test_the_name_alone_gets_no_warning(session, caplog, query):
    assert warnings_of(session, query, caplog) == []


def test_only_the_games_of_the_chosen_run_count(graded, caplog):
    lake, covered, other = graded
    with Session(lake=lake, run=covered) as session:
        assert warnings_of(session, "FROM positions", caplog) == []
    with Session(lake=lake, run=other) as session:
        [warning] = warnings_of(session, "FROM positions", caplog)
    assert "only 1 of the 4 games" in warning


def test_the_warning_stays_out_of_the_rows(graded, cli):
    done = cli("sql", "SELECT count(*) AS n FROM errors", "--format", "csv", "--lake", graded[0])
    assert (done.stdout, "--lines" in done.stderr) == ("n\n0\n", True)
