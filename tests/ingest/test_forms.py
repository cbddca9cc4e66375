"""Parquet, CSV and the sites' JSON give the games that PGN gives."""

import bz2
import gzip
import io
import json
import subprocess
import zipfile

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plymill
from plymill.pipeline.ingest.formats import json_records, parquet_games
from plymill.schemas.selection import Filters, Selection
from plymill.schemas.tables import with_columns
from tests.harness.commands import PLYMILL
from tests.harness.inline import grade_embedded
from tests.ingest import forms
from tests.ingest.forms import chess_com_record, lichess_record, lines
from tests.ingest.reading import in_process, pzstd, read

GAMES = range(40)
FORMS = [
    forms.as_ndjson,
    forms.as_parquet,
    forms.as_csv,
    forms.as_csv_of_pgn,
    forms.as_parquet_of_pgn,
]


def rows(reading):
    assert (reading.error, reading.rejects) == (None, [])
    return [game | {"tags": sorted(game["tags"])} for game in reading.games], reading.plies


def zipped(content):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("games", content)
    return stream.getvalue()


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, bz2.compress, zipped, lambda x: pzstd(x, 900)]
)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_rows_of_pgn(form, pack):
    assert rows(read(pack(form(GAMES)), ranges=in_process)) == rows(read(forms.as_pgn(GAMES)))


@pytest.mark.parametrize("form", FORMS)
def test_filters_samples_limits_and_resuming_are_the_same(form):
    selection = Selection(Filters(min_rating=1450, rated=True, has_evals=True, min_plies=4), 0.7)
    expected = read(forms.as_pgn(GAMES), selection)
    first = read(form(GAMES), selection, limit=9)
    rest = read(form(GAMES), selection, first.segments[-1].end)
    assert (len(first.ids), first.ids + rest.ids) == (9, expected.ids)
    assert first.tally + rest.tally == expected.tally


def test_a_game_is_stored_once_from_folders_pipes_and_urls(tmp_path, web, cli):
    (folder := tmp_path / "year=2024" / "month=03").mkdir(parents=True)
    (folder / "a.parquet").write_bytes(forms.as_parquet(GAMES[:20]))
    (folder / "b.ndjson").write_bytes(forms.as_ndjson(GAMES[10:30]))
    (folder / "notes.txt").write_text("x")
    (folder / "summary.json").write_text('{"games": 3, "players": 2}')
    (folder / "scores.parquet").write_bytes(forms.parquet_bytes(pa.table({"acpl": [1]})))
    flags = ["--lake", tmp_path / "lake", "--evals", "embedded", "--jobs", "1"]
    said = cli("grade", tmp_path / "year=2024", *flags).stdout
    assert "= 30 graded" in said
    assert all(word in said for word in ("3 files", "notes.txt", "summary.json", "scores.parquet"))
    command = [*PLYMILL, "grade", "-", "--json", *flags]
    piped = subprocess.run(
        command, input=forms.as_parquet(GAMES[25:35]), capture_output=True, check=True
    )
    assert json.loads(piped.stdout)["graded"] == 5
    web.files["/month.pgn"] = forms.as_parquet(GAMES)
    summary = grade_embedded(web.url, tmp_path / "lake")
    assert (summary.graded, summary.already_in_lake) == (5, 35)


def test_a_night_names_the_files_that_it_passes_over(tmp_path, cli):
    (tmp_path / "a.json").write_bytes(forms.as_ndjson(GAMES[:2]))
    (tmp_path / "night.toml").write_text(
        'lake = "lake"\njobs = 1\nsettle_seconds = 0\n[[source]]\nfolder = "."\n'
        '[[grade]]\nevals = "embedded"\n'
    )
    night = json.loads(cli("nightly", tmp_path / "night.toml", "--json").stdout)
    assert (night["graded"], night["passed_over"]) == (2, ["night.toml"])


def test_choosing_from_parquet_reads_no_moves_of_unwanted_games(monkeypatch):
    reads, of = [], parquet_games._read_moves
    monkeypatch.setattr(
        parquet_games,
        "_read_moves",
        lambda *given: reads.extend(given[-1] + given[-2]) or of(*given),
    )
    assert (
        len(read(forms.as_parquet(GAMES), Selection(Filters(min_rating=1600, max_rating=1600))).ids)
        == 1
    )
    assert reads == [*range(7), 20]  # the first rows show that the column holds moves


@pytest.mark.parametrize(
    "write",
    [
        lambda games: json.dumps(games).encode(),
        lambda games: json.dumps(games, indent=2).encode("utf-16"),
        lambda games: b"\xef\xbb\xbf\r\n" + lines(*games).replace(b"\n", b"\r\n\r\n") + b"\x1a",
        lambda games: lines(*games).rstrip(),
        lambda games: lines(*games).replace(b"\n", b"\n  \n "),
        lambda games: lines(*json.loads(json.dumps(games), parse_int=float)),
    ],
)
def test_json_may_be_laid_out_in_any_way(write):
    assert rows(read(write(list(map(lichess_record, range(3)))))) == rows(
        read(forms.as_pgn(range(3)))
    )


def test_what_lichess_states_of_a_game_is_kept(tmp_path):
    players = {
        "white": {"aiLevel": 8, "analysis": {"acpl": 20, "accuracy": 91}},
        "black": {"user": {"name": 'B"ob\n[Event "x"]'}, "berserk": True},
    }
    analysis = [{"eval": 20}, {"eval": 400, "best": "c7c5"}, {"eval": 0}, {"eval": 0}]
    (path := tmp_path / "a").write_bytes(
        lines(lichess_record(1, players=players, analysis=analysis, status="started", winner=None))
    )
    grade_embedded(path, tmp_path / "lake")
    ask = plymill.connect(tmp_path / "lake").sql
    assert ask("SELECT white, white_title, black, black_berserk, result FROM games").fetchall() == [
        ("lichess AI level 8", "BOT", 'B"ob [Event "x"]', True, None)
    ]
    # The third move lost as much, but Lichess names no better one.
    assert ask(
        "SELECT best_uci, judgement FROM plies WHERE ply IN (2, 3) ORDER BY ply"
    ).fetchall() == [
        ("c7c5", "blunder"),
        ("g1f3", None),
    ]
    scores = ask("SELECT site_accuracy, engine_match_rate FROM player_games ORDER BY color DESC")
    assert scores.fetchall() == [(91, None), (None, None)]


def test_a_chess_com_archive_gives_its_games_with_their_accuracies():
    games = [
        chess_com_record(1, accuracies={"white": 64.7, "black": 60}),
        chess_com_record(2, rated=False),
        chess_com_record(3, rules="bughouse", pgn=None),
    ]
    reading = read(json.dumps({"games": games}))
    assert [(game["game_id"], game["rated"]) for game in reading.games] == [
        ("1", True),
        ("2", False),
    ]
    assert dict(reading.games[0]["tags"])["WhiteAccuracy"] == "64.7"
    assert [reason for reason, _ in reading.rejects] == ["unsupported_variant"]
    assert read(games[0]["pgn"]).plies == reading.plies[:2]
    empty = read('{"games":[]}')
    assert (empty.error, empty.ids) == (None, [])


@pytest.mark.parametrize(
    ("record", "detail"),
    [
        (b'{"id": "g0000009", "moves": \n', "not valid JSON"),
        (lines(lichess_record(9, moves='e4 1-0\n\n[Event "x"]')), "$.moves"),
        (lines(lichess_record(9, moves=None)), "moves=true"),
        (lines(lichess_record(9, clocks=[-1])), "$.clocks"),
        (lines(lichess_record(9, moves="e4 " * 800_000)), "over 2,097,152 bytes"),
        (b'{"games": ' + b"[" * 100_000 + b"\n", "recursion"),
    ],
)
def test_a_bad_record_is_rejected_alone(record, detail):
    reading = read(forms.as_ndjson([1]) + record + forms.as_ndjson([2]))
    assert (reading.error, len(reading.games), reading.tally.seen) == (None, 2, 3)
    [(reason, said)] = reading.rejects
    assert reason == "bad_record"
    assert detail in said


def test_a_file_that_is_cut_short_keeps_its_whole_games():
    reading = read(forms.as_ndjson(range(3))[:-20])
    assert (len(reading.games), "cut short" in reading.error) == (2, True)
    assert "cut short" in read(json.dumps({"games": [chess_com_record(1)]})[:-9]).error
    assert "Parquet file that cannot be read" in read(forms.as_parquet(GAMES)[:-9]).error


@pytest.mark.slow
def test_input_past_a_limit_is_refused(monkeypatch):
    huge = pa.DictionaryArray.from_arrays([0] * 400, ["e4 " * 300_000])
    bomb = forms.parquet_bytes(
        with_columns(forms.parquet_rows(range(400)), {"movetext": huge}), row_group_size=400
    )
    assert "bomb" in read(bomb).error
    assert "not games" in read(forms.as_ndjson([1]) + b"{}\n" * 30_000).error
    assert "`movetext` column" in read(forms.parquet_bytes(pa.table({"a": [1]}))).error
    monkeypatch.setattr(json_records, "MAX_JSON_VALUE_BYTES", 1000)
    assert "JSON value of over" in read(json.dumps(list(map(lichess_record, GAMES)))).error


@pytest.mark.slow
@settings(max_examples=150)
@given(
    st.sampled_from([*FORMS, lambda n: lines({"games": list(map(chess_com_record, n))})]), st.data()
)
def test_damaged_bytes_give_games_rejects_or_a_message(form, data):
    content = bytearray(form(range(3)))
    for _ in range(data.draw(st.integers(1, 4))):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    reading = read(bytes(content))
    assert len(reading.games) + len(reading.rejects) == reading.tally.seen


def test_real_parquet_has_the_games_of_its_dump(test_data):
    ours = read((test_data / "sites/lichess_dataset_layout.parquet").read_bytes())
    theirs = read((test_data / "dumps/2024-03_head.pgn").read_bytes())
    assert [game | {"tags": None} for game in ours.games] == [
        g | {"tags": None} for g in theirs.games
    ]
    assert (len(ours.games), ours.plies) == (451, theirs.plies)
    assert all(game["rated"] for game in ours.games)


def test_real_api_games_get_lichesss_own_figures(test_data, tmp_path):
    path = test_data / "sites/lichess_api.ndjson"
    grade_embedded(path, tmp_path)
    query = "SELECT game_id, color, round(acpl), inaccuracies, mistakes, blunders FROM player_games"
    assert set(plymill.connect(tmp_path).sql(query).fetchall()) == {
        (
            game["id"],
            color,
            *(side["analysis"][key] for key in ("acpl", "inaccuracy", "mistake", "blunder")),
        )
        for game in map(json.loads, path.read_text().splitlines())
        for color, side in game["players"].items()
        if "analysis" in game
    }
