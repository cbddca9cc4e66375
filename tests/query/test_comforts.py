"""Columns that save a join, and the prompt."""

import os
import pty
import select
import subprocess

import pytest

import plymill
from tests.conftest import PLYMILL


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
        ("SELECT 111 * 111 AS answer\rFROM player_gam\t", ["es"]),
        (" LIMIT 1;\r", ["12321", "plymill>"]),
    )
    converse(("\x1b[A", ["player_games"]), ("\r", ["12321", "plymill>"]))
