import csv
import datetime
import decimal
import io
import json
import os
import subprocess

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from plymill.base.formats import format_table
from plymill.base.plaintext import shown_url
from plymill.cli.output import destination, write_json, write_rows, write_text
from tests.harness.commands import PLYMILL


def written(tmp_path, output_format, **columns):
    write_rows(pa.table(columns), output_format, tmp_path / "out")
    return (tmp_path / "out").read_bytes().decode()


def test_csv_defuses_formulas_and_keeps_everything_else(tmp_path):
    names = ["=1+1", "@SUM(A1)", "-2+3", "-", "-5", 'O"Neil, M.\nJr', "", None]
    text = written(tmp_path, "csv", name=names, cp=[-5] * len(names))
    rows = list(csv.reader(text.splitlines(keepends=True)))
    assert [row[0] for row in rows[1:7]] == ["'=1+1", "'@SUM(A1)", "'-2+3", *names[3:6]]
    assert text.endswith('"",-5\n,-5\n')


def test_json_is_strict_and_keeps_numbers_as_numbers(tmp_path):
    text = written(
        tmp_path,
        "json",
        ratio=[float("nan")],
        total=[decimal.Decimal(7)],
        day=[datetime.date(2013, 1, 2)],
        tags=pa.array([[("Round", "1")]], pa.map_(pa.string(), pa.string())),
    )
    assert json.loads(text) == [
        {"ratio": None, "total": 7, "day": "2013-01-02", "tags": {"Round": "1"}}
    ]
    assert json.loads(written(tmp_path, "json", empty=[])) == []


@pytest.mark.parametrize("text", ["0:01:30", "2 months 3 days 0:00:00", "-26:00:00.500000"])
def test_an_interval_is_written_as_duckdb_reads_it(tmp_path, text):
    rows = duckdb.connect().sql("SELECT ?::INTERVAL AS spent", params=[text]).to_arrow_table()
    assert json.loads(written(tmp_path, "json", spent=rows["spent"])) == [{"spent": text}]
    assert format_table(rows).endswith(f"\n{text}\n")


def test_a_table_aligns_wide_letters_and_spells_out_escapes():
    table = format_table(pa.table({"player": ["丁立人", "\x1b[2J"], "acpl": [5.25, None]}))
    assert table.splitlines() == [
        "player   acpl",
        "───────  ────",
        "丁立人   5.25",
        "\\x1b[2J  NULL",
    ]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_text("old", tmp_path / "out")
    with pytest.raises(ZeroDivisionError), destination(tmp_path / "out") as stream:
        stream.write(b"half")
        raise ZeroDivisionError
    assert [path.read_text() for path in tmp_path.glob("out*")] == ["old"]


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_stays_and_its_file_is_written(tmp_path, exists):
    (tmp_path / "out").symlink_to("real")
    if exists:
        write_text("old", tmp_path / "real")
    assert written(tmp_path, "csv", a=[1]) == "a\n1\n" == (tmp_path / "real").read_text()
    assert (tmp_path / "out").is_symlink()


def test_a_pipe_is_written_through(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_rows(pa.table({"a": [1]}), "parquet", tmp_path / "link")
        assert pq.read_table(io.BytesIO(reader.read())).to_pydict() == {"a": [1]}


def test_a_link_to_standard_output_appends_as_the_shell_asked(tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    (tmp_path / "link").symlink_to("log")
    with (tmp_path / "log").open("a") as log:
        command = [*PLYMILL, "methods", "list", "--output", tmp_path / "link"]
        subprocess.run(command, stdout=log, check=True)
    assert (tmp_path / "log").read_text().startswith("earlier\nmethod ")


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("redis://:p@s s@host:1/0", "redis://***@host:1/0"),
        ("https://host/a.zst?token=a b", "https://host/a.zst?***"),
        ("https://host/a.zst?mail=ann@token", "https://***"),
        ("a folder/what?@", "a folder/what?@"),
    ],
)
def test_passwords_and_tokens_in_urls_are_hidden(url, shown):
    assert shown_url(url) == shown


def test_json_carries_a_terminals_controls_only_as_escapes(capfdbinary):
    name = "a\x9b2J\u202e\x1b\nö"
    write_json({"white": name})
    written = capfdbinary.readouterr().out.decode()
    assert json.loads(written) == {"white": name}
    assert not {"\x9b", "\u202e", "\x1b"} & set(written)
