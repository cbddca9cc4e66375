"""In a lake of several analyses, no aggregate mixes them unless the user asks for that."""

import duckdb
import pytest

import plymill
from plymill.api.session import Session
from tests.methods.games import add_part, game

MEAN = "SELECT avg(acpl) FROM player_games WHERE color = 'white'"
REFUSAL = "would mix several analyses.*: test, other-engine.*--analysis all"


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = add_part(tmp_path_factory.mktemp("pooling"), [game(-100, start=0)])
    return add_part(lake, [game(-300, start=0)], analysis="other-engine")


@pytest.fixture(scope="module")
def session(lake):
    with Session(lake=lake) as session:
        yield session


def answer(session, query):
    with session.rows(query) as rows:
        return [tuple(row.values()) for row in rows.read_all().to_pylist()]


@pytest.mark.parametrize(
    "query",
    [
        MEAN,
        "SELECT COUNT (*) FROM games",
        "SELECT 'é', cp_loss.sum() FROM moves",
        "SELECT weighted_avg(acpl, sample_weight) FROM player_games",
        "SELECT avg(acpl) FROM method_scores('mq')",
        "SELECT lag(eval_cp) OVER (PARTITION BY game_id ORDER BY ply) FROM plies",
        "SUMMARIZE players",
        "SELECT avg(acpl) FROM player_games JOIN games USING (analysis, game_id)",
        "SUMMARIZE SELECT * EXCLUDE (game_id, analysis) FROM player_games",
        "SELECT avg(acpl), 'analysis' FROM player_games -- analysis",
        f"SELECT analysis FROM runs; {MEAN}",
        f"CREATE TABLE kept AS {MEAN}",
        f"CREATE VIEW Hidden AS {MEAN}; FROM hidden",
    ],
)
def test_an_aggregate_that_never_mentions_the_analysis_is_refused(session, query):
    with pytest.raises(plymill.UsageError, match=REFUSAL):
        answer(session, query)


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        (f"{MEAN} GROUP BY analysis ORDER BY 1", [(100,), (300,)]),
        (f"{MEAN} AND \"Analysis\" = 'test'", [(100,)]),
        ("SELECT abs(cp_loss) AS max FROM moves ORDER BY 1", [(100,), (300,)]),
        ("SELECT count(*) FROM analyses", [(2,)]),
        (
            "SELECT sum(cp_loss) FROM moves JOIN games USING (analysis, game_id) "
            "GROUP BY (analysis) ORDER BY 1",
            [(100,), (300,)],
        ),
        (
            "CREATE TEMP VIEW v AS FROM moves WHERE analysis = 'test'; SELECT sum(cp_loss) FROM v",
            [(100,)],
        ),
    ],
)
def test_other_queries_run(session, query, rows):
    assert answer(session, query) == rows


def test_pythons_connection_refuses_too(lake):
    with plymill.connect(lake) as connection:
        for ask in (
            lambda: connection.sql(MEAN),
            lambda: connection.execute(MEAN),
            lambda: connection.cursor().table("player_games").aggregate("avg(acpl)"),
        ):
            with pytest.raises(duckdb.Error, match=REFUSAL):
                ask().fetchall()


@pytest.mark.parametrize(("analysis", "mean"), [("all", 200), ("other", 300)])
def test_the_user_can_choose_one_or_ask_for_all(lake, analysis, mean):
    with plymill.connect(lake, analysis) as connection:
        assert connection.sql(MEAN).fetchall() == [(mean,)]


def test_the_command_writes_no_file_for_a_refused_query(cli, lake, tmp_path):
    command = ("sql", MEAN, "--lake", lake, "--output", tmp_path / "mean.csv")
    assert "would mix several analyses" in cli(*command, expect=2).stderr
    assert not (tmp_path / "mean.csv").exists()
    cli(*command, "--analysis", "all")
    assert (tmp_path / "mean.csv").read_text().split()[-1].startswith("200")
