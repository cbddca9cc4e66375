"""A command replaces only its own earlier output, and never writes inside a lake."""

import errno
import os
import signal
import subprocess
import sys

import click
import pytest

import plymill
from plymill.base.outputs import output_file
from plymill.cli.main import plymill as commands
from tests.harness import league
from tests.harness.dumps import dump
from tests.harness.inline import grade_embedded

SIGNALLED = """
import os, sys, pathlib
from plymill.base.outputs import output_file
with output_file(pathlib.Path(sys.argv[1]), "export") as stream:
    stream.write(b"real names")
    stream.flush()
    os.kill(os.getpid(), int(sys.argv[2]))
"""


def write(file, content, command="sql"):
    with output_file(file, command) as stream:
        stream.write(content)


def with_output(group, path=()):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from with_output(command, (*path, name))
        elif name != "export" and any("--output" in flag.opts for flag in command.params):
            yield (*path, name)


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    grade_embedded(dump(folder / "a.pgn", range(3)), folder / "lake")
    return folder / "lake"


@pytest.fixture(params=["with attributes", "without attributes"])
def file(request, tmp_path, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    if request.param == "without attributes":
        monkeypatch.setattr(os, "setxattr", unsupported, raising=False)
    return tmp_path / ("long" * 60)


def test_a_command_replaces_its_own_output_and_an_empty_file(file):
    file.touch()
    for content in (b"first", b"second", b"third"):
        write(file, content)
        assert file.read_bytes() == content


def test_it_keeps_an_output_that_was_edited_or_is_another_commands(file):
    write(file, b"model", "tune")
    with pytest.raises(plymill.UsageError, match="`plymill tune` wrote it"):
        write(file, b"rows")
    file.write_bytes(b"notes")
    with pytest.raises(plymill.UsageError, match="changed since"):
        write(file, b"model", "tune")
    assert file.read_bytes() == b"notes"


def test_it_keeps_a_file_that_appears_while_it_writes(tmp_path):
    with pytest.raises(plymill.UsageError), output_file(tmp_path / "out", "sql"):
        (tmp_path / "out").write_text("notes")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["notes"]


@pytest.mark.parametrize("command", list(with_output(commands)), ids=" ".join)
def test_every_command_refuses_before_any_work(command, lake, tmp_path):
    (tmp_path / "notes").write_text("notes")
    (tmp_path / "link").symlink_to(lake / "log")
    for output, message in (
        (tmp_path / "notes", "not replaced"),
        (lake / "lake.json", "inside the lake"),
        (tmp_path / "link/new", "inside the lake"),
    ):
        with pytest.raises(plymill.UsageError, match=message):
            commands.main([*command, "--output", str(output)], standalone_mode=False)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("a.pgn", lambda lake, file: plymill.export(lake, file)),
        ("a.pgn", lambda lake, file: plymill.game(lake, "g0000001", output=file)),
        ("a.html", lambda lake, file: plymill.player(lake, "white1", output=file)),
        ("a.html", lambda lake, file: plymill.report(lake, output=file)),
        ("a.toml", lambda lake, file: plymill.fit(lake, output=file)),
        ("a.toml", lambda lake, file: plymill.calibrate(lake, write_method=file)),
        ("a", lambda lake, folder: plymill.report(lake, bundle=folder)),
        ("a", lambda lake, folder: plymill.export(lake, folder)),
    ],
)
def test_every_function_refuses_too(lake, tmp_path, name, call):
    (file := tmp_path / f"my-{name}").write_text("notes")
    with pytest.raises(plymill.UsageError):
        call(lake, file)
    with pytest.raises(plymill.UsageError, match="inside the lake"):
        call(lake, lake / name)
    assert file.read_text() == "notes"
    assert not (lake / name).exists()


def test_no_query_spills_inside_a_lake(lake):
    with pytest.raises(plymill.UsageError, match="inside the lake"):
        plymill.connect(lake, temp_directory=lake / "games/more")
    assert not (lake / "games/more").exists()


def test_another_file_with_the_name_of_a_lakes_marker_makes_no_lake(tmp_path):
    write(tmp_path / "lake.json", b'{"commits": 3}')
    write(tmp_path / "out", b"rows")
    assert (tmp_path / "out").read_bytes() == b"rows"


@pytest.mark.slow
def test_a_command_and_its_function_replace_each_others_output(lake, cli, tmp_path):
    plymill.game(lake, "g0000001", output=tmp_path / "game.pgn")
    cli("game", "g0000002", "--lake", lake, "--output", tmp_path / "game.pgn")
    assert "g0000002" in (tmp_path / "game.pgn").read_text()


@pytest.mark.slow
def test_the_files_of_a_night_are_known_by_their_text(lake, cli, tmp_path):
    summary, metrics = tmp_path / "night.json", tmp_path / "night.prom"
    (tmp_path / "nightly.toml").write_text(
        f'lake = "{lake}"\nsummary = "{summary}"\nmetrics = "{metrics}"\n'
        f'[[source]]\nfolder = "{lake.parent}"\n[[grade]]\nevals = "embedded"\n'
    )
    cli("nightly", tmp_path / "nightly.toml")
    cli("status", "--lake", lake, "--prometheus", "--output", metrics)
    for file in (summary, metrics):  # as a backup restores them
        text = file.read_text()
        file.unlink()
        file.write_text(text + "\n")
    cli("nightly", tmp_path / "nightly.toml")
    assert summary.read_text().endswith("}\n")
    summary.write_text("notes")
    assert "not replaced" in cli("nightly", tmp_path / "nightly.toml", expect=1).stderr
    assert summary.read_text() == "notes"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_draft_outlasts_only_a_kill_and_then_only_until_the_next_write(tmp_path, number):
    command = [sys.executable, "-c", SIGNALLED, tmp_path / "out.pgn", str(number.value)]
    assert subprocess.run(command, capture_output=True).returncode
    left = [path.name[:7] for path in tmp_path.iterdir()]
    assert left == (["out.pgn"] if number == signal.SIGKILL else [])
    write(tmp_path / "out.pgn", b"none", "export")
    assert [path.read_bytes() for path in tmp_path.glob("out*")] == [b"none"]


def test_of_two_exports_to_one_file_the_second_is_refused(lake, tmp_path):
    first = output_file(tmp_path / "out.pgn", "export")
    with first, pytest.raises(plymill.UsageError, match="is writing"):
        plymill.export(lake, tmp_path / "out.pgn")
    assert plymill.export(lake, tmp_path / "out.pgn").games == 3
    assert plymill.export(lake, tmp_path / "out.pgn", players="white1").games == 1


@pytest.mark.slow
def test_a_new_bundle_removes_only_the_files_of_the_old_one(tmp_path):
    league.grade([league.game(n) for n in range(60)], tmp_path)
    lake, bundle = tmp_path / "lake", tmp_path / "bundle"
    (bundle / "tables").mkdir(parents=True)
    write(bundle / "repeat.sh", b"old", "report --bundle")
    write(bundle / "tables/old.csv", b"old", "report --bundle")
    write(bundle / "tables/query.csv", b"mine")
    (bundle / "tables/notes.csv").write_text("mine")
    with league.two_methods():
        plymill.report(lake, bundle=bundle)
    assert not (bundle / "tables/old.csv").exists()
    assert {(bundle / f"tables/{name}.csv").read_text() for name in ("query", "notes")} == {"mine"}
    (bundle / "report.html").write_text("edited")
    with pytest.raises(plymill.UsageError, match=r"report\.html is not replaced"):
        plymill.report(lake, bundle=bundle)
