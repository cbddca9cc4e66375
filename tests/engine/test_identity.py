import shutil
from pathlib import Path

import chess
import pytest

from plymill.schemas.errors import PlymillError
from plymill.workers.engine import identity
from plymill.workers.engine.identity import faster_build_advice, find_engine, identify
from plymill.workers.engine.search import Limit, Position
from plymill.workers.engine.uci import Engine
from tests.scripted_engine import canned_engine, other_engine


def identity_of(path):
    with Engine(path) as engine:
        return identify(engine)


def test_stockfish_is_found_off_the_path(monkeypatch, stockfish):
    monkeypatch.setenv("PATH", "/nowhere")
    monkeypatch.setattr(identity, "_USUAL_FOLDERS", (str(Path(stockfish).parent),))
    assert find_engine(None) == stockfish


def test_a_missing_stockfish_comes_with_its_install_command(monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    monkeypatch.setattr(identity, "_USUAL_FOLDERS", ())
    with pytest.raises(PlymillError, match="install stockfish"):
        find_engine(None)


@pytest.mark.parametrize("spelling", ["./{}", "{}", "~/{}"])
def test_a_given_path_becomes_absolute(tmp_path, monkeypatch, spelling):
    path = Path(canned_engine(tmp_path, []))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert find_engine(spelling.format(path.name)) == str(path)


@pytest.mark.parametrize(
    ("name", "words"), [("absent", "does not exist"), ("text", "not executable"), ("", "a folder")]
)
def test_a_wrong_path_is_explained(tmp_path, name, words):
    (tmp_path / "text").write_text("1. e4")
    with pytest.raises(PlymillError, match=words):
        find_engine(str(tmp_path / name))


@pytest.mark.parametrize("program", ["true", "cat", "yes"])
def test_a_program_that_does_not_speak_uci_is_explained(monkeypatch, program):
    monkeypatch.setenv("PLYMILL_ENGINE_TIMEOUT", "0.3")
    with pytest.raises(PlymillError, match="names a UCI chess engine"):
        identity_of(find_engine(shutil.which(program)))


def test_an_executable_for_another_machine_is_explained(tmp_path):
    (tmp_path / "engine").write_bytes(b"MZ\x90\x00")
    (tmp_path / "engine").chmod(0o755)
    with pytest.raises(PlymillError, match="built for this machine"):
        identity_of(find_engine(str(tmp_path / "engine")))


def test_identity_ignores_past_searches_but_not_a_different_search(tmp_path, stockfish):
    with Engine(stockfish) as engine:
        fresh = identify(engine)
        engine.new_game(hash_megabytes=1, chess960=True)
        engine.search(Position(chess.STARTING_FEN), Limit(nodes=3000), lines=2)
        assert identify(engine) == fresh
    assert fresh.name.startswith("Stockfish")
    assert fresh.network.endswith(".nnue")
    namesake = identity_of(other_engine(tmp_path, stockfish))
    assert (namesake.name, namesake.network) == (fresh.name, fresh.network)
    assert namesake.probe != fresh.probe


@pytest.mark.parametrize(
    ("compiled", "flags", "advised"),
    [
        ("Compilation settings include:  64bit SSE2", "sse2 sse4_1 avx2 bmi2", "x86-64-bmi2"),
        ("Compilation settings include:  64bit SSE2", "sse2 sse4_1", "x86-64-sse41-popcnt"),
        ("Compilation settings : 64bit SSE41 SSSE3 SSE2 POPCNT", "sse4_1 avx2", "x86-64-avx2"),
        ("Compilation settings : 64bit SSE41 SSSE3 SSE2 POPCNT", "sse2 sse4_1", None),
        ("Compilation settings : 64bit BMI2 AVX2 SSE41", "sse4_1 avx2 bmi2", None),
        ("Compilation settings : 64bit NEON", "fp asimd", None),
        ("Unknown command: compiler", "sse4_1 avx2 bmi2", None),
    ],
)
def test_a_faster_build_is_advised_only_when_the_cpu_can_run_one(
    tmp_path, monkeypatch, compiled, flags, advised
):
    (tmp_path / "cpuinfo").write_text(f"flags\t: fpu {flags}\n")
    monkeypatch.setattr(identity, "_CPU_INFO", tmp_path / "cpuinfo")
    advice = faster_build_advice(canned_engine(tmp_path, [compiled]))
    assert f"The {advised} build" in advice if advised else advice is None
