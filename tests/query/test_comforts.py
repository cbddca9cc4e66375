"""Columns that save a join, and the prompt."""

import os
import pty
import select
import subprocess

import pyarrow as pa
import pytest

import plymill
from plymill.base.formats import format_to_fit
from plymill.base.plaintext import printable
from tests.harness.commands import PLYMILL


@pytest.fixture(scope="module")
def ask(sample_lake):
    with plymill.connect(sample_lake) as connection:
        yield lambda query: connection.sql(query).fetchall()


def test_a_move_knows_its_player_and_a_player_game_its_game(ask):
    joined = "FROM moves JOIN player_games USING (game_id, color) ORDER BY game_id, ply"
    assert ask(f"SELECT mover, mover_rating, game_speed {joined}") == ask(
        f"SELECT player, rating, speed {joined}"
    )
    joined = "FROM player_games JOIN games USING (game_id) ORDER BY game_id, color"
    own = ask(f"SELECT game_opening, game_event, game_site, game_round {joined}")
    assert own == ask(f"SELECT opening, event, tags['Site'], nullif(tags['Round'], '?') {joined}")
    assert own[0][1] and own[0][2]


@pytest.mark.parametrize(("view", "label"), [("plies", "judgement"), ("moves", "label")])
def test_the_share_of_blunders_is_of_all_moves(ask, view, label):
    [(share, blunders, moves)] = ask(
        f"SELECT avg(is_blunder::INT), count_if({label} = 'blunder'), count(*) FROM {view} "
        "WHERE NOT contains(san, '#')"
    )
    assert blunders > 0 and share == pytest.approx(blunders / moves)


def fitted(rows, width):
    return format_to_fit(pa.table(rows).to_reader(max_chunksize=7), width).splitlines()


def test_rows_are_shown_one_column_to_a_line_only_if_the_table_is_too_wide():
    rows = {"name": ["王小明", "a\x1b[2J"], "mean rating": [1500.5, None]}
    width = len(fitted(rows, 99)[1])
    assert fitted(rows, width)[0].split() == ["name", "mean", "rating"]
    assert fitted(rows, width - 1) == [
        "── Row 1 ──",
        "name         王小明",
        "mean rating  1500.5",
        "── Row 2 ──",
        f"name         {printable(rows['name'][1])}",
        "mean rating  NULL",
    ]


def test_a_wide_result_says_when_it_is_cut_short_or_empty():
    def last_line(count):
        return fitted({"first": range(count), "second": range(count)}, 5)[-1]

    assert last_line(100) == "second  99"
    assert last_line(101).startswith("The first 100 rows")
    assert last_line(0) == "No rows. The columns are first, second."


def test_the_prompt_completes_survives_errors_and_remembers(sample_lake, tmp_path):
    def converse(*exchanges):
        ours, theirs = pty.openpty()
        env = os.environ | {"XDG_STATE_HOME": str(tmp_path), "PROMPT_TOOLKIT_NO_CPR": "1"}
        command = [*PLYMILL, "sql", "--lake", sample_lake]
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        with subprocess.Popen(command, env=env | {"TERM": "xterm"}, **streams) as process:
            try:
                for keys, awaited in [("", ["plymill>"]), *exchanges]:
                    os.write(ours, keys.encode())
                    shown = ""
                    for text in awaited:
                        while text not in shown:
                            assert select.select([ours], [], [], 30)[0], (text, shown)
                            shown += os.read(ours, 4096).decode(errors="ignore")
                        shown = shown.partition(text)[2]
                os.write(ours, b"\x04")
                assert process.wait(30) == 0
            finally:
                process.kill()
                os.close(ours)
                os.close(theirs)

    converse(
        ("FROM nowhere;\r", ["Error:", "plymill>"]),
        ("help\r", ["DESCRIBE", "plymill>"]),
        (".tables\r", ["run_games", "plymill>"]),
        (".mode csv\r", ["no command .mode csv", "plymill>"]),
        ("FROM player_games LIMIT 1;\r", ["Row 1", "\nsample_weight  ", "plymill>"]),
        ("SELECT 111 * 111 AS answer\rFROM player_gam\t", ["es"]),
        (" LIMIT 1;\r", ["12321", "plymill>"]),
    )
    converse(("\x1b[A", ["player_games"]), ("\r", ["12321", "plymill>"]))
