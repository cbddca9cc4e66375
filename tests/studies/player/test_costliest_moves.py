"""What a player's page says of a costly move, with each layer that can explain it."""

# ruff: noqa: F811
import re
import shlex
import shutil

import pytest

import plymill
from tests.maia.lakes import built  # noqa: F401

pytestmark = pytest.mark.slow


def bobs_page(lake):
    """Give his text on one line, and his move 3... Nf6, which allows Qxf7#."""
    results = plymill.player(lake, "Bob")
    (move,) = results.tables["moves"].to_pylist()
    assert move["san"] == "Nf6"
    return re.sub(r"\s*\n(?:[·♔-♟] ){8}\s*", " ", str(results)), move


def test_the_lines_layer_alone_gives_the_better_move_its_line_and_a_sentence(built):
    text, move = bobs_page(built.layered)
    with plymill.connect(built.layered) as connection:
        query = "SELECT best_san, best_line FROM errors WHERE game_id = ? AND ply = 6"
        [(best, line)] = connection.execute(query, [move["game_id"]]).fetchall()
    assert move["best_san"] == best and line.startswith(move["best_line"])
    assert "It allows a forced mate" in text
    assert f"{best} was better. Better: 3...{best} 4." in text


def test_the_command_that_the_page_gives_adds_the_cause(built, tmp_path, cli):
    lake = shutil.copytree(built.plain, tmp_path / "lake")
    command = bobs_page(lake)[0].splitlines()[-1]
    cli(*shlex.split(command)[1:], "--lake", lake, "--jobs", 1)
    text, move = bobs_page(lake)
    assert (move["cause"], move["refutation"]) == ("allows_mate", "Qxf7#")
    assert "It allows a mate in 1" in text and "Played: 3...Nf6 4.Qxf7#" in text
    assert move["best_line"].startswith(move["best_san"]) and "--causes" not in text
