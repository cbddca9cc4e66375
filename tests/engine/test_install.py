"""`plymill engine`, with the system's Stockfish standing in for the one that it installs."""

import functools
import http.server
import io
import json
import platform
import sys
import tarfile
import threading
from pathlib import Path

import pytest

import plymill
from plymill.api.engines import install_advice
from plymill.base.errors import PlymillError
from plymill.workers.engine import builds, compiling, install
from plymill.workers.engine.discovery import find_engine, find_engines, probed
from tests.harness.dumps import dump, game, globbed, movetext
from tests.harness.scripted_engine import canned_engine, other_engine

MODERN = "fpu sse4_1 popcnt avx2 bmi2"
INTEL, ZEN_2 = "GenuineIntel\ncpu family\t: 6", "AuthenticAMD\ncpu family\t: 23"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PLYMILL_ENGINE_DIR", str(tmp_path / "engines"))
    return tmp_path / "engines"


@pytest.fixture
def cpu(tmp_path, monkeypatch):
    def pretend(flags, vendor=INTEL, machine="x86_64"):
        (tmp_path / "cpuinfo").write_text(f"vendor_id\t: {vendor}\nflags\t: {flags}\n")
        monkeypatch.setattr(builds, "_CPU_INFO", tmp_path / "cpuinfo")
        monkeypatch.setattr(platform, "machine", lambda: machine)
        monkeypatch.setattr(sys, "platform", "linux")
        builds.builds_for_this_cpu.cache_clear()

    if sys.platform != "linux":
        pytest.skip("it pretends to be other Linux hosts")
    yield pretend
    builds.builds_for_this_cpu.cache_clear()


@pytest.fixture
def release(tmp_path, stockfish, monkeypatch):
    """A loopback copy of the release's files, whose engine is taken to be the right one."""
    files = tmp_path / "release"
    files.mkdir()
    engine = other_engine(tmp_path, stockfish, name="Stockfish 17.1")
    monkeypatch.setattr(install, "STOCKFISH", probed(engine).identity)
    for build in ("bmi2", "avx2", "sse41-popcnt"):
        name = f"stockfish-ubuntu-x86-64-{build}"
        members = {f"stockfish/{name}": Path(engine).read_bytes(), "stockfish/src/Makefile": b""}
        archive(files / f"{name}.tar", members)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=files)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def archive(path, members):
    with tarfile.open(path, "w") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return path


@pytest.mark.parametrize(
    ("flags", "vendor", "machine", "file"),
    [
        (MODERN, INTEL, "x86_64", "ubuntu-x86-64-bmi2"),
        (MODERN, ZEN_2, "x86_64", "ubuntu-x86-64-avx2"),
        (f"{MODERN} avx512f avx512bw", INTEL, "x86_64", "ubuntu-x86-64-avx512"),
        ("sse4_1 popcnt", INTEL, "x86_64", "ubuntu-x86-64-sse41-popcnt"),
        ("sse2", INTEL, "x86_64", "ubuntu-x86-64"),
        ("fp asimd asimddp", "", "aarch64", "android-armv8-dotprod"),
    ],
)
def test_the_fastest_build_that_the_cpu_runs_is_chosen(cpu, flags, vendor, machine, file):
    cpu(flags, vendor, machine)
    assert builds.release_file(builds.builds_for_this_cpu()[0]) == f"stockfish-{file}.tar"


@pytest.mark.slow
def test_outside_debian_the_release_file_is_installed_once(cpu, release, folder, monkeypatch):
    cpu(MODERN)
    monkeypatch.setattr(compiling, "is_debian", lambda: False)
    monkeypatch.setattr(install, "RELEASE", release)
    first, again = (install.install_stockfish(folder, None, portable=False) for _ in range(2))
    assert (first.already_there, again.already_there) == (False, True)
    assert list(folder.iterdir()) == [folder / "stockfish-17.1-x86-64-bmi2"]
    assert find_engine(None).path == first.path == again.path


@pytest.mark.slow
def test_a_portable_folder_gives_each_cpu_the_best_build_that_it_runs(cpu, release, folder):
    cpu(MODERN)
    install.install_stockfish(folder, release, portable=True)
    for flags, build in ((MODERN, "bmi2"), ("avx2", "avx2"), ("sse4_1 popcnt", "sse41-popcnt")):
        cpu(flags)
        assert find_engine(None).path == str(folder / f"stockfish-17.1-x86-64-{build}")
    cpu("sse2")
    assert not find_engine(None).installed


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "404"),
        (b"<html>Sign in</html>", "cannot be unpacked"),
        ({"../stockfish": b"outside"}, "cannot be unpacked"),
        ({"README.md": b""}, "holds 0 programs"),
        ({"stockfish": b"#!/bin/sh\nkill -ILL $$\n"}, "died of SIGILL, so nothing was installed"),
        ("another engine", "so it was not installed"),
    ],
)
def test_a_bad_release_file_is_explained_and_leaves_nothing(
    cpu, release, folder, tmp_path, stockfish, content, words
):
    cpu(MODERN)
    file = tmp_path / "release" / "stockfish-ubuntu-x86-64-bmi2.tar"
    file.unlink()
    if content == "another engine":
        content = {"stockfish": Path(other_engine(tmp_path, stockfish)).read_bytes()}
    if content:
        archive(file, content) if isinstance(content, dict) else file.write_bytes(content)
    with pytest.raises(PlymillError, match=words):
        install.install_stockfish(folder, release, portable=False)
    assert not any(folder.iterdir())


def test_a_missing_compiler_is_named_before_any_download(cpu, folder, monkeypatch):
    cpu(MODERN)
    monkeypatch.setattr(compiling, "is_debian", lambda: True)
    monkeypatch.setenv("PATH", "/nowhere")
    with pytest.raises(PlymillError, match=r"sudo apt install g\+\+ make"):
        install.install_stockfish(folder, None, portable=False)
    assert not any(folder.iterdir())


def test_a_source_package_with_another_hash_is_never_built(tmp_path, monkeypatch):
    if not compiling.is_debian():
        pytest.skip("it needs Debian's apt")
    source = tmp_path / "mirror" / compiling._SOURCE
    source.parent.mkdir(parents=True)
    source.write_bytes(b"tampered")
    monkeypatch.setattr(compiling, "_debian_mirrors", lambda: [f"copy:{tmp_path}/mirror/"])
    with pytest.raises(PlymillError, match="has another SHA-256"):
        compiling.fetch_source(tmp_path)
    assert not (tmp_path / source.name).exists()


@pytest.mark.slow  # it needs the compiler to be installed
def test_a_build_that_fails_gives_the_compilers_words(tmp_path, folder):
    source = archive(tmp_path / "a.tar", {"a/src/Makefile": b"$(error no room for the network)"})
    with pytest.raises(PlymillError, match=r"did not compile: .*no room for the network"):
        install.install_given(folder, str(source))
    assert not any(folder.iterdir())


def test_a_named_file_becomes_the_default_and_a_broken_one_is_passed_over(
    cli, stockfish, tmp_path, folder
):
    newer = other_engine(tmp_path, stockfish, name="Stockfish 99")
    path = json.loads(cli("engine", "install", "--from", newer, "--json").stdout)["path"]
    assert Path(path).parent == folder
    (folder / "broken").write_text("#!/bin/sh\nkill -ILL $$\n")
    (folder / "broken").chmod(0o755)
    listed = json.loads(cli("engine", "list", "--json").stdout)["engines"]
    assert [(each["path"], each["default"], bool(each["problem"])) for each in listed] == [
        (str(folder / "broken"), False, True),
        (path, True, False),
        (stockfish, False, False),
    ]
    assert [engine.path for engine in find_engines(None)] == [path, stockfish]
    assert "Stockfish 99" in cli("engine", "list").stdout


def test_a_mistyped_address_does_not_show_its_password(cli):
    done = cli("engine", "install", "--from", "htps://me:secret@127.0.0.1/a.tar", expect=2)
    assert "secret" not in done.stderr


def test_a_user_without_a_home_folder_has_the_systems_engine(stockfish, monkeypatch):
    monkeypatch.setenv("PLYMILL_ENGINE_DIR", "~no-such-user/engines")
    assert find_engine(None).path == stockfish


def test_another_folder_comes_with_the_way_to_use_it(cli, stockfish, tmp_path, folder):
    engine = other_engine(tmp_path, stockfish)
    said = cli("engine", "install", "--from", engine, "--dir", tmp_path / "other").stdout
    assert f"PLYMILL_ENGINE_DIR={tmp_path / 'other'}" in said
    assert not folder.exists()


def test_installing_makes_no_command_regrade(cli, stockfish, tmp_path, folder):
    lake, blunder = tmp_path / "lake", game(1, moves="1. f3 e5 2. g4 Qh4#")
    games = dump(tmp_path / "drop" / "a.pgn", [blunder])
    (tmp_path / "night.toml").write_text(
        'lake = "lake"\nsettle_seconds = 0\n[[source]]\nfolder = "drop"\n'
        "[[grade]]\nnodes = 100\nlines = true\n"
    )
    grade = functools.partial(plymill.grade, lake=lake, jobs=1)
    first = grade(games, nodes=100, lines=True)
    newer = install.install_given(folder, other_engine(tmp_path, stockfish, name="Stockfish 99"))

    log = sorted(lake.glob("log/*"))
    assert grade(games, nodes=100, lines=True).analysis == first.analysis
    assert sorted(lake.glob("log/*")) == log
    dump(tmp_path / "drop" / "b.pgn", [game(2, moves=movetext(2, plies=2))])
    assert json.loads(cli("nightly", tmp_path / "night.toml", "--json").stdout)["graded"] == 1
    assert globbed(lake, "games", "analysis") == [(first.analysis,)] * 2

    assert grade(games, nodes=101).analysis.startswith("stockfish-99-nodes-101")
    # A trial of the new engine, even on more games, does not draw the old command to it.
    more = dump(tmp_path / "more.pgn", [game(n, moves=movetext(n, plies=2)) for n in (3, 4, 5)])
    assert grade(more, nodes=100, engine=newer.path).graded == 3
    assert grade(games, nodes=100).analysis == first.analysis


@pytest.mark.slow
def test_an_analysis_whose_engine_has_gone_is_refused_rather_than_regraded(
    stockfish, tmp_path, folder
):
    games = dump(tmp_path / "a.pgn", [game(1, moves=movetext(1, plies=2))])
    gone = other_engine(tmp_path, stockfish, name="Stockfish 14")
    plymill.grade(games, tmp_path / "lake", nodes=100, jobs=1, engine=gone)
    newer = install.install_given(folder, other_engine(tmp_path, stockfish, name="Stockfish 99"))
    trial = dump(tmp_path / "b.pgn", [game(n, moves=movetext(n, plies=2)) for n in (2, 3)])
    plymill.grade(trial, tmp_path / "lake", nodes=100, jobs=1, engine=newer.path)
    with pytest.raises(PlymillError, match="was graded by Stockfish 14"):
        plymill.grade(games, tmp_path / "lake", nodes=100)


@pytest.mark.slow
def test_a_user_who_lacks_the_services_engine_starts_no_second_analysis(stockfish, tmp_path):
    games = dump(tmp_path / "a.pgn", [game(1, moves=movetext(1, plies=2))])
    services = other_engine(tmp_path, stockfish, name="Stockfish 99")
    first = plymill.grade(games, tmp_path / "lake", nodes=100, jobs=1, engine=services)
    with pytest.raises(PlymillError, match=r"graded by Stockfish 99.*as the user who has that"):
        plymill.grade(games, tmp_path / "lake", nodes=100)
    assert globbed(tmp_path / "lake", "games", "analysis") == [(first.analysis,)]


@pytest.mark.parametrize(
    ("compiled", "flags", "advised"),
    [("64bit SSE2", MODERN, True), ("64bit SSE2", "sse2", False), ("64bit AVX2", MODERN, False)],
)
def test_doctor_advises_installing_over_a_slow_build_of_the_same_version(
    cpu, tmp_path, monkeypatch, compiled, flags, advised
):
    cpu(flags)
    answer = [f"Compilation settings : {compiled}", "info score cp 1 pv e2e4", "bestmove e2e4"]
    engine = probed(canned_engine(tmp_path, answer))
    assert "plymill engine install" in install_advice(engine)
    monkeypatch.setattr("plymill.api.engines.STOCKFISH", engine.identity)
    assert bool(install_advice(engine)) == advised
