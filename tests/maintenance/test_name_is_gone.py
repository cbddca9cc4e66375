"""A name is planted wherever it can enter a lake. After `delete`, no command brings it back."""

import json
import os
import shutil

import msgspec
import pytest

import plymill
from plymill.launch.execution import Execution
from plymill.nightly.config import read_config
from plymill.nightly.night import run_night
from plymill.pipeline.ingest.dumps import find_dumps
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.compaction import compact
from plymill.pipeline.maintenance.refreshing import refresh_games
from plymill.pipeline.maintenance.status import lake_status
from plymill.pipeline.maintenance.verification import verify
from plymill.schemas.selection import Selection
from tests.harness import league
from tests.harness.dumps import dump, files_with, game, globbed, movetext
from tests.harness.inline import InlineExecutor, grade_embedded

pytestmark = pytest.mark.slow

NAME = "Quenby, Жанна"
MARK = "quenby"  # which every spelling and encoding of the name has
OTHERS = [league.game(n, White=f"a{n % 40}", Black=f"b{n % 43}").text for n in range(120)]


def write_dumps(folder):
    theirs = [
        game(901, White=NAME),
        game(902, Black=NAME.upper(), Termination=f"{NAME} won on time"),
        game(903, White=NAME, moves="1. e5 { [%eval 0] }"),
        game(904, Black=NAME).replace(f'"{NAME}"', NAME),
    ]
    dump(folder / "a.pgn", [*OTHERS, *theirs])
    (folder / "cp1251.pgn").write_bytes(game(905, White=NAME).encode("cp1251"))
    rows = [f'"{NAME}",b,{movetext(1)}', f'"{NAME}",b,{movetext(2)},x', f"{NAME},b,{movetext(3)}"]
    (folder / "rows.csv").write_text("".join(f"{row}\n" for row in ["White,Black,Moves", *rows]))
    record = {"id": "x", "players": {"white": {"user": {"name": NAME}}}}
    (folder / "api.ndjson").write_text(json.dumps(record))
    for path in folder.iterdir():
        os.utime(path, (1e9, 1e9))


def serve_failures(web):
    """One address is not found, and the other's download breaks off, which its run records."""
    player = "/user/Quenby%2C%20%D0%96%D0%B0%D0%BD%D0%BD%D0%B0"
    games = "".join(game(n, moves="1. e4") for n in range(1000, 3000)).encode()
    web.files = {
        "/list.txt": f"{player}/missing.pgn\n{player}/broken.pgn".encode(),
        f"{player}/broken.pgn": games,
    }
    web.breaks_at = lambda start, request: len(games) - 100
    return web.url.replace("month.pgn", "list.txt")


def refresh(path, lake):
    return refresh_games(Lake.open(lake), find_dumps([path]), Selection(encoding="cp1251"))


def test_no_command_leaves_or_restores_a_deleted_name(tmp_path, web, monkeypatch):
    monkeypatch.setattr(Execution, "executor", lambda *_: lambda d: InlineExecutor(d, lambda *_: 0))
    (drop := tmp_path / "drop").mkdir()
    lake = (out := tmp_path / "out") / "lake"
    write_dumps(drop)
    (tmp_path / "nightly.toml").write_text(
        f'lake = "out/lake"\npatience = 0\n[[source]]\nfolder = "drop"\n[[source]]\n'
        f'checksums = ""\nlist = "{serve_failures(web)}"\n'
        '[[grade]]\nevals = "embedded"\npositions = true\n'
    )
    respelled = dump(tmp_path / "respelled.pgn", [game(901, White="J. Quenby")])

    def night():
        return run_night(read_config(tmp_path / "nightly.toml", {}), lambda _: None)

    def report():
        with league.two_methods():
            plymill.report(
                lake, output=out / "report.html", bundle=out / "bundle", analysis="embedded"
            )

    assert len(night().problems) == 2
    second = msgspec.structs.replace(Lake.open(lake).state.analyses["embedded"], name="second")
    grade_embedded(respelled, lake, analysis=second)
    # This dump is named after the player, but also has another game and another reject.
    own = [game(906, Black=NAME), game(907), game(908, moves="1. e5 { [%eval 0] }")]
    own = dump(tmp_path / "lichess_Жанна_Quenby_2024.pgn", own)
    filters = {"players": [NAME, "a1"], "terminations": ["normal", f"{NAME} won on time"]}
    filtered = grade_embedded(drop / "a.pgn", lake, **filters).run
    grade_embedded(own, lake)
    [copy] = files_with(lake / "plies", "J. Quenby")
    shutil.copy(lake / "plies" / copy, lake / "plies" / "backup.parquet")
    planted = {path.split("/")[0] for path in files_with(lake, MARK)}
    assert planted == {"games", "plies", "layers", "rejects", "nights", "log"}

    assert plymill.delete(lake, players=NAME).warnings == ()
    # Only the dump's code page shows that one more game is theirs.
    assert refresh(drop / "cp1251.pgn", lake).changed == 1
    commands = {
        "delete and refresh": lambda: None,
        "nightly": night,
        "grade --rescan": lambda: plymill.grade(drop, lake, evals="embedded", rescan=True),
        "grade, another spelling": lambda: grade_embedded(respelled, lake),
        "grade --encoding": lambda: grade_embedded(drop / "cp1251.pgn", lake, encoding="cp1251"),
        "grade --player": lambda: grade_embedded(drop / "a.pgn", lake, **filters),
        "grade their dump": lambda: grade_embedded(own, lake),
        "grade a new one": lambda: grade_embedded(dump(own, [game(909), own.read_text()]), lake),
        "compact": lambda: compact(Lake.open(lake)),
        "report": report,
        "export PGN": lambda: plymill.export(lake, out / "games.pgn", "embedded"),
        "export": lambda: plymill.export(lake, out / "export"),
        "grade into it": lambda: grade_embedded([*drop.iterdir(), respelled], out / "export"),
    }
    for name, command in commands.items():
        command()
        (out / "status.json").write_bytes(msgspec.json.encode(lake_status(Lake.open(lake))))
        assert (name, files_with(out, MARK)) == (name, [])
    assert len(globbed(lake, "games")) == len(OTHERS) + 2
    assert grade_embedded(drop / "a.pgn", lake, **filters).run == filtered
    assert len(globbed(lake, "rejects")) == 1
    assert verify(Lake.open(lake)).problems == ()
    assert "/user/(deleted)/missing.pgn" in (out / "status.json").read_text()


def test_samples_keep_their_weights_when_their_filters_lose_a_name(tmp_path):
    names = ["Quenby", "quenbyson", "stayer"]
    games = [game(n, White=names[n % 3], Black=f"b{n % 7}") for n in range(60)]
    path, lake = dump(tmp_path / "a.pgn", games), tmp_path / "lake"
    # The first two chose from the same games, so their weights are averaged. The third did not.
    requests = [
        {"players": ["Quenby", "stayer"], "sample_players": 5, "games_per_player": 2},
        {"players": ["Quenby", "stayer"], "sample_players": 3, "games_per_player": 4},
        {"players": ["quenbyson", "stayer"], "sample_players": 4, "games_per_player": 3},
    ]
    for request in requests:
        grade_embedded(path, lake, **request)

    def weights(place):
        query = "SELECT game_id, sample_weight FROM player_games WHERE player = 'stayer'"
        with plymill.connect(place) as connection:
            return dict(connection.sql(query).fetchall())

    before = weights(lake)
    plymill.delete(lake, players=names[:2])
    plymill.export(lake, tmp_path / "export")
    assert files_with(lake, MARK) == []
    assert weights(lake) == weights(tmp_path / "export") == before != {}
    plymill.undelete(lake, players=names[:2])
    grade_embedded(path, lake, **requests[0])
    assert weights(lake) == before


def test_a_name_goes_from_the_checkpoint(tmp_path, monkeypatch):
    path, lake = dump(tmp_path / "a.pgn", [game(1, White=NAME)]), tmp_path / "lake"
    with monkeypatch.context() as patch:
        patch.setattr("plymill.pipeline.lake.lake.CHECKPOINT_EVERY", 1)
        grade_embedded(path, lake, players=[NAME])
    assert "log/checkpoint.json" in files_with(lake, MARK)
    plymill.delete(lake, players=NAME)
    assert files_with(lake, MARK) == []


def test_a_player_called_standard_renames_no_monthly_dump_of_lichess(tmp_path):
    name, lake = "lichess_db_standard_rated_2024-03.pgn", tmp_path / "lake"
    games = [game(1, White="standard"), game(2, date="2024.04.01")]
    grade_embedded(dump(tmp_path / name, games), lake)
    assert plymill.delete(lake, players="standard").rewritten_parts == 0
    assert lake_status(Lake.open(lake)).runs[0].dumps == (name,)


def test_a_word_of_a_dumps_name_is_not_taken_for_a_player(tmp_path):
    path = dump(tmp_path / "Quenby.pgn", [game(1, White=NAME)])
    grade_embedded(path, lake := tmp_path / "lake")
    with pytest.raises(plymill.UsageError, match=f"nearest names are: {NAME}"):
        plymill.delete(lake, players="Quenby")


def test_a_name_with_a_tab_is_still_found_after_an_export_as_pgn(tmp_path):
    name = "Quenby,\tJ\u200e"
    grade_embedded(dump(tmp_path / "a.pgn", [game(1), game(2, White=name)]), tmp_path / "lake")
    plymill.export(tmp_path / "lake", tmp_path / "exported.pgn")
    grade_embedded(tmp_path / "exported.pgn", tmp_path / "second")
    plymill.delete(tmp_path / "second", players=name)
    assert files_with(tmp_path / "second", MARK) == []


def test_a_game_that_refresh_finds_to_be_theirs_returns_with_the_player(tmp_path):
    (path := tmp_path / "a.pgn").write_bytes(game(1, White=NAME, Site="Kyiv").encode("cp1251"))
    grade_embedded(path, lake := tmp_path / "lake")
    plymill.delete(lake, players=NAME, even_if_absent=True)

    assert refresh(path, lake).changed == 1

    assert files_with(lake, MARK) == []
    assert plymill.grade(path, lake, evals="embedded", jobs=1, rescan=True).graded == 0
    plymill.undelete(lake, players=NAME)
    assert grade_embedded(path, lake, encoding="cp1251").graded == 1
