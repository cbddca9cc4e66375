import csv
import datetime
import decimal
import json

import pyarrow as pa
import pytest

from plymill.cli.output import destination, format_table, write_rows
from plymill.schemas.plaintext import without_secrets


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


def test_a_table_aligns_wide_letters_and_spells_out_escapes():
    table = format_table(pa.table({"player": ["丁立人", "\x1b[2J"], "acpl": [5.25, None]}))
    assert table.splitlines() == [
        "player   acpl",
        "───────  ────",
        "丁立人   5.25",
        "\\x1b[2J  NULL",
    ]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(ZeroDivisionError), destination(tmp_path / "out") as stream:
        stream.write(b"half")
        raise ZeroDivisionError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_passwords_and_tokens_in_urls_are_hidden():
    text = "at redis://:p@ss@host:1/0 and https://host/a.zst?token=abc."
    assert without_secrets(text) == "at redis://***@host:1/0 and https://host/a.zst?***"
