"""CSV and Parquet, as data frames and spreadsheets write them."""

import csv
import datetime
import gzip
import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

import plymill
from plymill.pipeline.ingest.formats import csv_games
from plymill.schemas.selection import Filters, Selection
from tests.ingest import forms
from tests.ingest.forms import csv_bytes, parquet_bytes
from tests.ingest.reading import pgn, pzstd, read, scan
from tests.release.test_docs import ROOT, blocks

TAGS = {
    "White": "Réti, R.",
    "Black": "NA",
    "Result": "0-1",
    "UTCDate": "2019.08.27",
    "UTCTime": "21:04:09",
    "WhiteElo": "2105",
    "BlackRatingDiff": "+7",
    "TimeControl": "600+5",
}
ROW = {"Event": "Test"} | TAGS | {"moves": "d4 d5 c4"}
AS_PGN = pgn("1. d4 d5 2. c4 0-1", **TAGS)
CLEAN = csv_bytes([ROW, ROW], lineterminator="\n").decode()


def as_parquet(rows):
    return parquet_bytes(pa.Table.from_pylist(rows))


def games(content, **options):
    reading = read(content, **options)
    assert (reading.error, reading.rejects) == (None, [])
    return [game | {"tags": sorted(game["tags"])} for game in reading.games]


def renamed(**names):
    return {names.get(name, name): value for name, value in ROW.items()}


@pytest.mark.parametrize("write", [csv_bytes, as_parquet])
@pytest.mark.parametrize(
    "row",
    [
        ROW,
        renamed(moves="AN"),
        renamed(moves="Move_Text"),
        renamed(moves="PGN"),
        renamed(
            White="WHITE", WhiteElo="white_elo", UTCDate="utc_date", TimeControl="Time Control"
        ),
        dict(reversed(ROW.items())),
        ROW | {"moves": "1. d4 d5\n2. c4 0-1", "Event": " Test "},
        ROW | {"WhiteElo": "2105.0", "BlackRatingDiff": "7.0", "WhiteTitle": "NA", "FEN": ""},
        ROW | {"WhiteElo": 2105.0, "BlackRatingDiff": 7.0, "BlackElo": float("nan")},
        ROW | {"WhiteElo": "2,105", "UTCDate": "27/08/2019", "UTCTime": "9:04:09 PM"},
        ROW | {"WhiteElo": "2.105", "UTCDate": "2019-08-27 00:00:00", "UTCTime": "21:04:09.000"},
        ROW | {"UTCDate": "27 Aug 2019", "UTCTime": "75849"},
        {"white": "someone else", "moves": 3, "pgn": AS_PGN},
    ],
)
def test_a_row_gives_the_game_of_its_pgn(write, row):
    assert games(write([row])) == games(AS_PGN)


@pytest.mark.parametrize(
    "content",
    [
        *(csv_bytes([ROW, ROW], delimiter=separator) for separator in ";\t|"),
        csv_bytes([ROW, ROW], quoting=csv.QUOTE_ALL, lineterminator="\r"),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        "sep=,\nMy games, 2019,,\n\n" + CLEAN,
        CLEAN.replace("\n", ",\n\n") + ",,,\n\x1a",
        CLEAN.rstrip(),
        csv_bytes([ROW]) + csv_bytes([ROW]),
        csv_bytes([{"": number} | ROW for number in range(2)]),
    ],
)
def test_csv_may_be_saved_in_any_usual_way(content):
    assert games(content) == games(AS_PGN) * 2


@pytest.mark.parametrize("write", [csv_bytes, as_parquet])
def test_one_column_is_enough(write):
    assert games(write([{"pgn": AS_PGN}])) == games(AS_PGN)
    assert read(write([{"movetext": "e4 e5"}]), name="a.csv").lines == ["e4 e5"]


def test_rows_are_the_same_across_blocks_and_batches(monkeypatch):
    content = forms.as_csv_of_pgn(range(30))
    expected = read(content).found
    monkeypatch.setattr(csv_games, "_BATCH_ROWS", 4)
    assert read(pzstd(content, 101)).found == expected


@pytest.mark.parametrize(
    "text",
    [
        "White, Black, Moves\n\n" + AS_PGN,
        "Paris, 1858\n1. e4 {good, they say} e5 1-0\n",
        "1. e4 {a, b} e5 1-0\n1. d4 {c, d} d5 0-1\n",
        "Moves\n1. e4 e5 1-0\n",
    ],
)
def test_pgn_with_commas_is_not_taken_for_a_table(text):
    assert games(text)


@pytest.mark.parametrize("name", ["games.csv", "stdin"])
@pytest.mark.parametrize("write", [csv_bytes, as_parquet])
@pytest.mark.parametrize("column", ["moves", "line"])
def test_unknown_columns_are_refused_once(write, name, column):
    reading = read(write([{"player": "Ann", "rival": "Bob", column: "e4 e5"}] * 3), name=name)
    assert reading.segments == []
    assert "needs a `pgn` column" in reading.error
    assert f"It has: player, rival, {column}." in reading.error


@pytest.mark.parametrize(
    "names", [("White", "White"), ("movetext", "movetext"), ("WhiteElo", "white_elo")]
)
def test_a_repeated_column_name_is_refused(names):
    table = pa.table([["x"], ["y"], ["e4"]], names=[*names, "pgn"])
    for content in (parquet_bytes(table), f"{','.join(names)},pgn\nx,y,e4\n"):
        error = read(content, name="twice").error
        assert error.startswith(f"twice has columns with the same name: {', '.join(names)}.")


def test_moves_that_are_not_text_are_refused():
    assert "Write the moves as text" in read(as_parquet([ROW | {"moves": [1, 2]}])).error


@pytest.mark.parametrize("has_evals", [None, True])
@pytest.mark.parametrize("write", [csv_bytes, as_parquet])
@pytest.mark.parametrize("column", ["movetext", "pgn"])
def test_a_row_with_null_for_its_moves_is_rejected(column, write, has_evals):
    rows = [
        {"Site": f"https://lichess.org/game000{number}", column: moves}
        for number, moves in enumerate([forms.MOVETEXT, None, "{ [%eval 0] } 1-0"])
    ]
    reading = read(write(rows), Selection(Filters(has_evals=has_evals)))
    assert reading.lines == [forms.MOVES, ""]
    [reject] = reading.replayed.rejects.to_pylist()
    assert (reject["game_id"], reject["reason"]) == ("game0001", "bad_record")
    assert f"`{column}`" in reject["detail"]


def test_a_row_that_does_not_fit_the_header_is_rejected_alone():
    reading = read("White,Black,moves\nAnn,Bob,e4\nLasker, Em,Bob,d4\nAnn\nAnn,Bob,c4\n")
    assert reading.lines == ["e4", "c4"]
    assert reading.rejects == [
        ("bad_record", "the header has 3 columns, but line 3 has 4"),
        ("bad_record", "the header has 3 columns, but line 4 has 1"),
    ]


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ('Ann,Bob,"d4 d5', "cut short: a quote in the row at line 3"),
        ("Ann,Bob,d4 d5", "cut short: its last row, at line 3"),
        ("Ann,B", "cut short: its last row, at line 3"),
        ('"Ann "A" B",Bob,d4 *\n', "misplaced quote in the row at line 3"),
    ],
)
def test_the_rows_before_damage_are_kept(ending, words):
    reading = read(f"White,Black,moves\nAnn,Bob,e4 1-0\n{ending}")
    assert (reading.lines, reading.rejects) == (["e4"], [])
    assert words in reading.error


def test_a_compressed_csv_that_is_cut_short_keeps_its_whole_rows():
    reading = read(gzip.compress(forms.as_csv(range(300)))[:-200])
    assert "cut short" in reading.error
    assert reading.games == read(forms.as_csv(range(300))).games[: len(reading.games)] != []


def test_csv_past_a_limit_is_refused(monkeypatch):
    monkeypatch.setattr(csv_games, "MAX_STRETCH_BYTES", 1000)
    monkeypatch.setattr(csv_games, "FLOOD_GAMES", 10)
    assert "at line 4. Look there for a quote" in read(CLEAN + '"' + "x\n" * 600).error
    assert "rows that are not games" in read(CLEAN + "x\n" * 11).error
    assert "no rows" in read("White,Black,moves\n").error


def test_an_ambiguous_date_is_unknown_and_the_run_says_so(caplog):
    [game] = games(csv_bytes([ROW | {"UTCDate": "01/02/2024"}]))
    assert game["date"] is None
    assert "'01/02/2024'" in caplog.text


@pytest.mark.slow
def test_a_folder_gives_its_tables_of_games_and_passes_over_other_tables(tmp_path):
    (folder := tmp_path / "dumps").mkdir()
    (folder / "a.csv").write_bytes(forms.as_csv_of_pgn(range(3)))
    (folder / "b.tsv").write_bytes(forms.as_csv(range(2, 5), delimiter="\t"))
    (folder / "scores.csv").write_text("player,moves,acpl\nAnn,40,21\n")
    summary = plymill.grade(folder, tmp_path / "lake", evals="embedded", jobs=1)
    assert (summary.state, summary.graded, summary.already_in_lake) == ("complete", 5, 1)
    assert [Path(name).name for name in summary.passed_over] == ["scores.csv"]


def test_the_recipe_of_the_docs_renames_kaggles_columns(tmp_path):
    (tmp_path / "games.csv").write_text(
        "id,rated,created_at,last_move_at,turns,victory_status,winner,increment_code,white_id,"
        "white_rating,black_id,black_rating,moves,opening_eco,opening_name,opening_ply\n"
        "abcd0001,TRUE,1.50001E+12,1.50001E+12,3,outoftime,black,15+2,ann,1410,bob,1520,"
        'd4 d5 c4,D06,"Gambit, declined",3\n'
        "abcd0002,False,1490000000123,1490000300123,2,draw,draw,5+0,bob,1500,cy,1600,"
        "e4 e5,C20,Open game,2\n"
    )
    assert "It has: id, rated, created_at" in scan(tmp_path / "games.csv").error
    page = ROOT / "docs/reference/inputs.md"
    [query], [command] = blocks(page, "sql"), blocks(page, "sh")
    (tmp_path / "rename.sql").write_text(query)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(command, shell=True, cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    reading = scan(tmp_path / "games.parquet")
    assert reading.lines == ["d4 d5 c4", "e4 e5"]
    names = ("game_id", "white", "black_elo", "result", "rated", "base_seconds", "date")
    assert [tuple(game[name] for name in names) for game in reading.games] == [
        ("abcd0001", "ann", 1520, "0-1", True, 900, datetime.date(2017, 7, 14)),
        ("abcd0002", "bob", 1600, "1/2-1/2", False, 300, datetime.date(2017, 3, 20)),
    ]
