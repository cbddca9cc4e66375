"""The flags that several commands share, parsed and not run."""

import logging

import click
import pytest

from plymill import PlymillError, UsageError
from plymill.cli import logs
from plymill.cli.main import plymill as root


@pytest.fixture(autouse=True)
def area(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logs, "configure", lambda _format: None)  # it would outlast the test
    caplog.set_level(logging.INFO, "plymill")


def parsed(line):
    name, *words = line.split()
    parent = click.Context(root)
    return root.commands[name].make_context(name, [*words, "--lake", "lake"], parent).params


@pytest.mark.parametrize(
    ("line", "chosen"),
    [
        ("sql q --output rows.CSV", "csv"),
        ("sql q --output rows.txt", "table"),
        ("sql q --output rows", "table"),
        ("sql q --output rows.tsv --format csv", "csv"),
        ("game g --output review.htm", "html"),
        ("game g --format table", "table"),
    ],
)
def test_the_format_follows_the_flag_and_then_the_extension(line, chosen):
    assert parsed(line)["output_format"] == chosen


@pytest.mark.parametrize("file", ["rows.tsv", "rows.jsonl", "rows.csv.gz", "rows.html"])
def test_an_extension_that_names_no_format_is_refused(file):
    with pytest.raises(click.UsageError, match="add --format table"):
        parsed(f"sql q --output {file}")


@pytest.mark.parametrize("command", ["fidelity", "sql q", "compare", "views"])
def test_an_unwritable_output_fails_before_the_work(command):
    with pytest.raises(PlymillError, match="Cannot write absent/rows"):
        parsed(f"{command} --output absent/rows")


def test_a_run_and_a_seed_are_no_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("PLYMILL_RUN", "abc")
    monkeypatch.setenv("PLYMILL_SEED", "5")
    assert (parsed("sql q")["run"], parsed("grade")["seed"]) == ((), None)
    (tmp_path / "plymill.toml").write_text('run = "abc"')
    with pytest.raises(UsageError, match="setting 'run'"):
        parsed("sql q")


def test_a_book_or_method_from_a_setting_is_named(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("PLYMILL_BOOK", "mine.bin")
    (tmp_path / "plymill.toml").write_text('method_file = "strict.toml"')
    parsed("sql q --book other.bin --method-file other.toml")
    assert caplog.messages == []
    parsed("sql q")
    assert caplog.messages == [
        "Using --method-file strict.toml, from the settings file.",
        "Using --book mine.bin, from PLYMILL_BOOK.",
    ]
