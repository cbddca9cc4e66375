"""A zip archive gives the games that its files would give if they were unpacked."""

import io
import zipfile

import pytest

from tests.ingest import forms
from tests.ingest.reading import read


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


MIXED = zipped(
    {
        "README.txt": "Our club's games.",
        "data/first.csv": forms.as_csv(range(4, 7)),
        "data/second.tsv": forms.as_csv_of_pgn(range(7, 9)).decode().encode("utf-16"),
        "data/third.parquet": forms.as_parquet(range(9, 12)),
        "data/standings.csv": "player,points\nAnn,3\n",
        "metadata.json": '{"title": "Games"}',
        "__MACOSX/data/._first.csv": b"\0\5\26\7",
        "empty.pgn": "",
        "api.ndjson": forms.as_ndjson(range(2, 4)),
        "games.pgn": forms.as_pgn(range(2)),
    }
)
IDS = [f"g{number:07}" for number in range(12)]


def test_a_table_beside_a_readme_gives_the_rows_of_the_table():
    table = forms.as_csv(range(3))
    assert read(zipped({"a.csv": table, "README": "Games."})).found == read(table).found


def test_every_file_of_games_is_read_and_each_game_has_its_own_place():
    reading = read(MIXED)
    assert (reading.ids, reading.error, reading.rejects) == (IDS, None, [])
    places = reading.candidates["byte_offset"].to_pylist()
    assert places == sorted(set(places))


@pytest.mark.parametrize("limit", [1, 4, 5, 7, 8, 10])
def test_a_run_resumes_in_any_of_the_files(limit):
    first = read(MIXED, limit=limit)
    rest = read(MIXED, start=first.segments[-1].end)
    assert first.ids == IDS[:limit]
    assert first.found[0] + rest.found[0] == read(MIXED).found[0]


def test_a_fault_in_a_table_names_its_file():
    content = zipped({"scores.csv": "player,points\nAnn,3\n", "README": "Scores."})
    assert "holds scores.csv, which is a table whose columns" in read(content).error


@pytest.mark.parametrize(
    "content",
    [
        zipped({"[Content_Types].xml": "<Types/>", "xl/workbook.xml": "<workbook/>"}),
        zipped(
            {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": "<a/>"}
        ),
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600),
    ],
    ids=["xlsx", "ods", "xls"],
)
def test_a_workbook_is_refused_as_one(content):
    error = read(content).error
    assert "workbook" in error
    assert "as CSV" in error
