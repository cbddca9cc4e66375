"""`estimate --of` with a query, a file or a data frame."""

import os
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import plymill
from tests.release.test_data_frames import LIBRARIES
from tests.studies.estimate.answers import figures, rows_of

PREVIOUS = "lag(score) OVER (PARTITION BY analysis, player_id ORDER BY game_id)"
WINDOW = f"SELECT *, {PREVIOUS} AS previous FROM player_games"


def table_of(lake, query, **scope):
    with plymill.connect(lake, **scope) as connection:
        return connection.sql(query).to_arrow_table()


def test_a_window_sees_the_games_that_the_filters_leave_out(lake):
    results = plymill.estimate(lake, "acpl", of=f"{WINDOW}; -- é", by="previous", speeds="blitz")
    query = f"SELECT previous::VARCHAR, avg(acpl) FROM ({WINDOW}) WHERE speed = 'blitz' GROUP BY 1"
    found = figures(results)
    for level, mean in rows_of(lake, query):
        assert found[level or "unknown"]["value"] == pytest.approx(mean)
    assert found["all"]["unit"] == "player-game"


def test_files_and_data_frames_give_the_views_weighted_figures(designed, tmp_path):
    lake, run = designed
    question = {"expression": "acpl", "run": run, "players": ["Player7", "Player8"]}
    expected = figures(plymill.estimate(lake, **question))["all"]
    rows = table_of(lake, "SELECT game_id, upper(color) AS Color, acpl FROM player_games", run=run)
    pq.write_table(rows, parquet := tmp_path / "it's mine.parquet")
    lines = [rows.column_names, *(row.values() for row in rows.to_pylist())]
    (csv := tmp_path / "own.csv").write_text("".join(f"{a};{b};{c}\n" for a, b, c in lines))
    for of in (parquet, str(csv), rows.to_reader(), "FROM own"):
        found = figures(plymill.estimate(lake, of=of, tables={"own": rows}, **question))["all"]
        assert found == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.skipif(not LIBRARIES.exists(), reason="`make test` installs pandas and polars")
def test_pandas_and_polars_frames_are_read(lake):
    code = """import plymill, sys
rows = plymill.connect(sys.argv[1]).sql("SELECT game_id, color, acpl FROM player_games")
for frame in (rows.df().astype({"color": "category"}), rows.pl()):
    print(plymill.estimate(sys.argv[1], "acpl", of=frame).tables["estimate"]["value"][0])"""
    path = os.pathsep.join([str(LIBRARIES), *filter(None, [os.environ.get("PYTHONPATH")])])
    command = [sys.executable, "-c", code, lake]
    means = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}).split()
    [(mean,)] = rows_of(lake, "SELECT avg(acpl) FROM player_games")
    assert list(map(float, means)) == pytest.approx([mean, mean])


@pytest.mark.slow
@pytest.mark.parametrize(
    "of",
    [
        WINDOW,
        f"""SELECT *, {PREVIOUS} AS previous FROM (
            SELECT analysis, game_id, color, player_id, avg(cp_loss) AS acpl FROM moves GROUP BY ALL
        ) JOIN (SELECT game_id, (result = '1-0')::INT AS white_score FROM games) USING (game_id),
        (SELECT if(color = 'white', white_score, 1 - white_score) AS score)""",
    ],
    ids=["player_games", "moves"],
)
def test_under_a_correction_the_previous_game_may_be_outside_the_subsample(designed, of):
    lake, run = designed
    known = table_of(lake, f"SELECT game_id, color, previous FROM ({WINDOW})", run=run)
    question = {"by": "previous = 0", "only": "previous IS NOT NULL", "correct_with": "embedded"}
    joined = "FROM player_games JOIN known USING (game_id, color)"
    expected = figures(
        plymill.estimate(lake, "acpl", of=joined, tables={"known": known}, **question)
    )
    found = figures(plymill.estimate(lake, "acpl", of=of, **question))
    for level in ("false", "true"):
        assert found[level] == pytest.approx(expected[level])
        assert found[level]["value"] != pytest.approx(found[level]["uncorrected"])


@pytest.mark.slow
def test_a_file_of_several_analyses_is_never_pooled(designed):
    lake, run = designed
    both = table_of(lake, "SELECT analysis, game_id, color, acpl AS own FROM player_games")
    joined = "FROM player_games JOIN two USING (game_id, color)"
    for scope in ({"run": run}, {"correct_with": "embedded"}):
        expected = figures(plymill.estimate(lake, "acpl", **scope))["all"] | {"metric": "own"}
        for of in (both, joined):
            results = plymill.estimate(lake, "own", of=of, tables={"two": both}, **scope)
            assert figures(results)["all"] == pytest.approx(expected)
    cheap = table_of(lake, "FROM player_games", run=run)
    with pytest.raises(plymill.UsageError, match="no row in which it is embedded"):
        plymill.estimate(lake, "acpl", of=cheap, correct_with="embedded")
    with pytest.raises(plymill.UsageError, match="several analyses"):
        plymill.estimate(lake, "acpl", "all", of=WINDOW)


@pytest.mark.slow
def test_a_query_on_a_metric_and_on_players_is_corrected(designed):
    question = {"metrics": ["worst=max(cp_loss)"], "correct_with": "embedded"}
    of = "FROM player_games JOIN (SELECT player_id, games FROM players) USING (player_id)"
    counted = "(SELECT games FROM known WHERE known.player_id = player_games.player_id)"
    known = {"known": table_of(designed[0], "FROM players", run=designed[1])}
    found, expected = (
        figures(plymill.estimate(designed[0], "worst", **question, **more))["all"]
        for more in (
            {"of": of, "only": "games > 15"},
            {"tables": known, "only": f"{counted} > 15"},
        )
    )
    assert found == pytest.approx(expected)
    assert found["value"] != pytest.approx(found["uncorrected"])


def test_a_window_over_a_macro_is_refused_under_a_correction(designed):
    of = f"SELECT *, {PREVIOUS} FROM method_scores('mq')"
    with pytest.raises(plymill.UsageError, match=r"cannot read method_scores\(\)"):
        plymill.estimate(designed[0], "acpl", of=of, correct_with="embedded")


@pytest.mark.slow
def test_a_query_on_moves_follows_the_method_and_keeps_the_good_moves(lake):
    question = {"expression": "label = 'blunder'", "method": "chessblood"}
    of_view, of_query = (
        figures(plymill.estimate(lake, of=of, **question))["all"]
        for of in ("moves", "SELECT *, 1 AS one FROM moves")
    )
    assert of_query == pytest.approx(of_view)


@pytest.mark.slow
def test_a_plan_runs_the_query_and_is_for_the_slope(designed):
    question = {"of": WINDOW, "slope": "previous", "correct_with": "embedded", "plan": True}
    first = plymill.estimate(designed[0], "acpl", **question).tables["plan"].to_pylist()[0]
    assert first["statistic"] == "slope"
    assert first["margin"] > 0


def test_rows_of_unknown_games_and_repeated_rows_are_pointed_out(lake):
    rows = {"game_id": ["s0000001", "s0000001", "gone"], "color": ["white"] * 3, "x": [1, 2, 9]}
    results = plymill.estimate(lake, "x", of=pa.table(rows))
    assert [figures(results)["all"][key] for key in ("value", "n", "unit")] == [1.5, 2, "row"]
    assert "1 row whose game_id is not among" in results.caveats[0]
    assert "2 rows for 1 player-game," in results.caveats[1]


def test_a_spreadsheets_empty_rows_are_not_taken_for_repeated_ones(lake, tmp_path):
    (path := tmp_path / "own.csv").write_text("game_id,color,x\n,,\ns0000001,white,1\n,,\n")
    results = plymill.estimate(lake, "x", of=path)
    assert figures(results)["all"]["unit"] == "player-game"
    assert not any("repeated" in caveat for caveat in results.caveats)


def test_a_file_with_a_short_line_is_refused_with_the_cause(lake, tmp_path):
    (path := tmp_path / "own.csv").write_text("game_id,color,x\ns0000001,white,1\n  \n")
    with pytest.raises(plymill.UsageError, match="the same number of cells"):
        plymill.estimate(lake, "x", of=path)


def test_a_spreadsheets_file_is_read_as_the_error_advises(lake, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "game_id;color;x\ns0000001;White;1,5\ns0000002;black;NA\n;;\n"
    (tmp_path / "own.csv").write_text(text)
    with pytest.raises(plymill.UsageError, match="has no mean") as refusal:
        plymill.estimate(lake, "x", of="own.csv")
    advised = str(refusal.value).split('"')[1]
    assert figures(plymill.estimate(lake, "x", of=advised))["all"]["value"] == 1.5


def test_an_earlier_result_within_players_brings_a_warning(lake):
    results = plymill.estimate(lake, "acpl", of=WINDOW, slope="previous", adjust_for="player_id")
    assert "adjusting for the player is biased" in results.caveats[0]


@pytest.mark.parametrize(
    ("of", "message"),
    [
        ("games", "--of lacks color"),
        ("SELECT acpl FROM player_games", "--of lacks game_id and color"),
        ("player_game", 'Did you mean "player_games"'),
        ("FROM views", "name a data frame with `tables`"),  # a variable of plymill's own
        ("absent.csv", "absent.csv"),
        ("", "--of takes"),
        ("SELECT * FORM player_games", "syntax error"),
        ("FROM player_games; FROM games", "one query"),
        ("DROP VIEW games", "one query"),
        ("SELECT game_id, 'w' AS color FROM games", "1,000 rows whose color is neither"),
        ("SELECT 'x' AS game_id, 'white' AS color", "and no other rows"),
    ],
)
def test_wrong_rows_are_refused_with_the_cause(lake, of, message):
    with pytest.raises(plymill.UsageError, match=message):
        plymill.estimate(lake, "1", of=of)
