import shutil
from pathlib import Path

import chess
import pytest

from plymill.base.errors import PlymillError
from plymill.workers.engine import discovery
from plymill.workers.engine.discovery import find_engine, named_engine
from plymill.workers.engine.identity import identify
from plymill.workers.engine.search import Limit, UciPosition
from plymill.workers.engine.uci import Engine
from tests.harness.scripted_engine import canned_engine, other_engine


def identity_of(path):
    with Engine(path) as engine:
        return identify(engine)


def test_stockfish_is_found_off_the_path(monkeypatch, stockfish):
    monkeypatch.setenv("PATH", "/nowhere")
    monkeypatch.setattr(discovery, "_USUAL_FOLDERS", (str(Path(stockfish).parent),))
    assert find_engine(None).path == stockfish


def test_a_missing_stockfish_comes_with_its_install_command(monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    monkeypatch.setattr(discovery, "_USUAL_FOLDERS", ())
    with pytest.raises(PlymillError, match="plymill engine install"):
        find_engine(None)


@pytest.mark.parametrize("spelling", ["./{}", "{}", "~/{}"])
def test_a_given_path_becomes_absolute(tmp_path, monkeypatch, spelling):
    path = Path(canned_engine(tmp_path, []))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert named_engine(spelling.format(path.name)) == str(path)


@pytest.mark.parametrize(
    ("name", "words"), [("absent", "does not exist"), ("text", "not executable"), ("", "a folder")]
)
def test_a_wrong_path_is_explained(tmp_path, name, words):
    (tmp_path / "text").write_text("1. e4")
    with pytest.raises(PlymillError, match=words):
        find_engine(str(tmp_path / name))


@pytest.mark.parametrize("program", ["true", "cat", "yes"])
@pytest.mark.slow
def test_a_program_that_does_not_speak_uci_is_explained(monkeypatch, program):
    monkeypatch.setenv("PLYMILL_ENGINE_TIMEOUT", "0.3")
    with pytest.raises(PlymillError, match="names a UCI chess engine"):
        find_engine(shutil.which(program))


def test_an_executable_for_another_machine_is_explained(tmp_path):
    (tmp_path / "engine").write_bytes(b"MZ\x90\x00")
    (tmp_path / "engine").chmod(0o755)
    with pytest.raises(PlymillError, match="built for this machine"):
        find_engine(str(tmp_path / "engine"))


def test_identity_ignores_past_searches_but_not_a_different_search(tmp_path, stockfish):
    with Engine(stockfish) as engine:
        fresh = identify(engine)
        engine.new_game(hash_megabytes=1, chess960=True)
        engine.search(UciPosition(chess.STARTING_FEN), Limit(nodes=3000), lines=2)
        assert identify(engine) == fresh
    assert fresh.name.startswith("Stockfish")
    assert fresh.network.endswith(".nnue")
    namesake = identity_of(other_engine(tmp_path, stockfish))
    assert (namesake.name, namesake.network) == (fresh.name, fresh.network)
    assert namesake.probe != fresh.probe
