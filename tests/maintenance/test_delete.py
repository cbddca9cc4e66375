"""`delete` removes games everywhere, in one commit, and keeps them out."""

import datetime
import json
import os
import pty
import shutil
from pathlib import Path

import pytest

import plymill
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.compaction import compact
from plymill.pipeline.maintenance.status import lake_status
from plymill.pipeline.maintenance.verification import verify
from tests.harness.dumps import dump, files_with, game, globbed
from tests.harness.inline import grade_embedded
from tests.harness.loopback import rows_of

NAME = "Zoë, Leaver"
THEIRS = [game(100, White=NAME), game(101, Black=NAME.upper(), date="2024.04.09")]
THEIR_REJECTS = [
    game(102, White=NAME, moves="1. e4 { [%eval 0] } e5 2. Ke3"),
    game(103, Black=NAME).replace(f'"{NAME}"', NAME),
]
OTHERS = [
    game(1),
    game(2, White=f"{NAME}s"),
    game(3, date="2024.04.01"),
    game(4, date="2024.05.01"),
    game(5, moves="1. e4 { [%eval 0] } e4"),
]


@pytest.fixture
def lake(tmp_path):
    return tmp_path / "lake"


@pytest.fixture
def games(tmp_path, lake):
    path = dump(tmp_path / "games.pgn", [*OTHERS, *THEIRS, *THEIR_REJECTS])
    grade_embedded(path, lake)
    return path


def ask(lake, query):
    with plymill.connect(lake, "all") as connection:
        return connection.sql(query).fetchall()


def ids(lake):
    return [int(game_id[1:]) for (game_id,) in globbed(lake, "games", "game_id")]


@pytest.mark.slow
def test_a_players_games_and_rejects_go_in_one_commit(games, lake, tmp_path):
    before = Lake.open(lake).state
    summary = plymill.delete(lake, players=" zoë, leaver")  # typed another way
    after = Lake.open(lake).state

    assert (summary.games, summary.rejects, summary.rewritten_parts) == (2, 2, 2)
    assert (after.number, summary.warnings) == (before.number + 1, ())
    [untouched] = [part for part in before.parts() if part.games.month == "2024-05"]
    assert untouched in after.parts()
    never_had_them = tmp_path / "other"
    grade_embedded(dump(tmp_path / "others" / "games.pgn", OTHERS), never_had_them)
    for table in ("plies", "player_games"):
        assert rows_of(lake, [table]) == rows_of(never_had_them, [table])
    assert ask(lake, "SELECT game_id FROM rejects") == [("g0000005",)]
    assert ask(lake, "SELECT games, graded, deleted FROM runs") == [(4, 6, 2)]
    assert lake_status(Lake.open(lake)).runs[0].deleted == 2
    assert verify(Lake.open(lake)).problems == ()


def test_the_name_is_left_in_no_file(tmp_path, lake):
    records = tmp_path / "api.ndjson"
    records.write_text(json.dumps({"id": "x", "players": {"white": {"user": {"name": "leaver"}}}}))
    grade_embedded([dump(tmp_path / "a.pgn", [game(1), game(2, White="Leaver")]), records], lake)
    assert ask(lake, "SELECT reason FROM rejects") == [("bad_record",)]
    ask(lake, "FROM method_scores('mq')")
    [part] = Lake.open(lake).state.parts()
    shutil.copy(lake / part.plies.path, lake / "plies" / "backup.parquet")
    assert len(files_with(lake, "leaver")) == 6

    summary = plymill.delete(lake, players="leaver")

    assert summary.stray_files == ("plies/backup.parquet",)
    assert files_with(lake, "leaver") == []
    assert ask(lake, "SELECT count(*) FROM method_scores('mq')") == [(2,)]


@pytest.mark.slow
def test_games_go_from_every_analysis_and_layer(tmp_path, lake, stockfish):
    path = dump(tmp_path / "a.pgn", [1, 2, 3])
    run = plymill.grade(path, lake, evals="embedded", positions=True, jobs=1).run
    plymill.grade(None, lake, from_run=run, nodes=100, positions=True, jobs=1)
    query = "SELECT analysis, game_id, count(*) FROM positions GROUP BY ALL ORDER BY ALL"
    before = ask(lake, query)

    summary = plymill.delete(lake, games=["https://lichess.org/g0000002/black", "unknown"])

    assert list(summary.games_by_analysis.values()) == list(summary.games_by_run.values()) == [1, 1]
    assert ask(lake, query) == [row for row in before if row[1] != "g0000002"] != []
    assert files_with(lake, "g0000002") == []
    again = plymill.grade(None, lake, from_run=run, nodes=100, positions=True, jobs=1)
    assert (again.graded, again.layers[0].games) == (0, 0)
    assert ask(lake, "SELECT games, deleted FROM runs") == [(2, 1), (2, 1)]
    assert verify(Lake.open(lake)).problems == ()


@pytest.mark.slow
def test_deleted_games_do_not_come_back_until_the_deletion_is_lifted(games, lake, tmp_path):
    before = rows_of(lake)
    plymill.delete(lake, players=NAME)
    plymill.delete(lake, games="g0000001")
    compact(Lake.open(lake))
    another = dump(tmp_path / "another.pgn", [*THEIRS, *THEIR_REJECTS, game(1, White="renamed")])

    assert plymill.grade(another, lake, evals="embedded", jobs=1, dry_run=True).to_grade == 1
    rescan = plymill.grade(games, lake, evals="embedded", jobs=1, rescan=True)
    assert (rescan.graded, rescan.filtered_by_reason) == (0, {"deleted": 4})
    assert ask(lake, "SELECT deleted FROM runs") == [(3,)]
    copy = shutil.copytree(lake, tmp_path / "copy")
    assert grade_embedded(another, copy).graded == 0
    assert ids(copy) == [2, 3, 4]
    assert not files_with(copy, f'{NAME}"') + files_with(copy, f"{NAME}]")

    assert plymill.undelete(lake, players=NAME).kept_out.games == 1
    assert grade_embedded(games, lake).graded == 2
    assert ask(lake, "SELECT deleted FROM runs") == [(1,)]
    assert plymill.undelete(lake, games="g0000001").kept_out is None
    assert grade_embedded(games, lake).graded == 1
    assert rows_of(lake) == before
    assert ask(lake, "SELECT deleted FROM runs") == [(0,)]
    with pytest.raises(plymill.UsageError, match="does not keep those games out"):
        plymill.undelete(lake, players=NAME)


def test_two_lakes_remember_one_name_by_different_hashes(games, lake, tmp_path):
    copy = shutil.copytree(lake, tmp_path / "copy")
    for each in (lake, copy):
        plymill.delete(each, players=NAME)
    assert (
        Lake.open(lake)
        .state.deletions.by_site.keys()
        .isdisjoint(Lake.open(copy).state.deletions.by_site)
    )


@pytest.mark.slow
def test_until_takes_whole_days_and_months_and_leaves_undated_games(tmp_path, lake):
    dates = ["2024.02.29", "2024.02.??", "2024.03.05", "2024.03.06", "2024.03.??", "????.??.??"]
    bad = [game(10 + n, date=date, moves="1. e5 { [%eval 0] }") for n, date in enumerate(dates)]
    path = dump(tmp_path / "a.pgn", [*(game(n, date=date) for n, date in enumerate(dates)), *bad])
    grade_embedded(path, lake)

    summary = plymill.delete(lake, until="2024-03-05")

    assert (summary.dropped_parts, summary.rewritten_parts, summary.rejects) == (1, 1, 3)
    assert summary.warnings == ("It leaves the games and rejects that have no date: 2.",)
    assert ids(lake) == [3, 4, 5]
    assert grade_embedded(path, lake, seed=1, sample=1.0).filtered_by_reason == {"deleted": 6}
    assert plymill.undelete(lake, since="2024-03").kept_out.until == datetime.date(2024, 2, 29)
    grade_embedded(path, lake)
    assert ids(lake) == [2, 3, 4, 5]
    assert verify(Lake.open(lake)).problems == ()


@pytest.mark.slow
def test_a_sample_keeps_its_other_games_and_weights_and_studies_say_so(tmp_path, lake):
    path = dump(tmp_path / "a.pgn", [game(n, WhiteElo=1500 + 400 * (n > 8)) for n in range(30)])
    grade_embedded(path, lake, per_band=4)
    query = "SELECT game_id, weight FROM run_games ORDER BY ALL"
    (victim, _), *others = ask(lake, query)

    plymill.delete(lake, games=victim)
    plymill.grade(path, lake, evals="embedded", jobs=1, per_band=4, rescan=True)

    assert ask(lake, query) == others
    assert any("lacks 1 deleted game" in text for text in plymill.estimate(lake, "acpl").caveats)


@pytest.mark.parametrize(
    ("file", "selection"),
    [
        ("lichess_leaver_2024.pgn", {}),
        ("a.pgn", {"players": ["Leaver", "white1"]}),
        ("a.pgn", {"terminations": ["normal", "Leaver won on time"]}),
    ],
)
@pytest.mark.slow
def test_a_name_goes_from_the_log_and_from_an_exports_condition(tmp_path, lake, file, selection):
    games = [
        game(1, Termination="Normal"),
        game(2, White="leaver", Termination="leaver won on time"),
    ]
    grade_embedded(dump(tmp_path / file, games), lake, **selection)

    assert plymill.delete(lake, players="leaver").warnings == ()

    assert files_with(lake, "leaver") == []
    long_list = ", ".join(f"'g{number:07}'" for number in range(2000))
    plymill.export(
        lake, tmp_path / "clean", where=f"game_id IN ({long_list}) AND white <> 'leaver'"
    )
    assert files_with(tmp_path / "clean", "leaver") == []
    assert ids(tmp_path / "clean") == [1]
    assert verify(Lake.open(tmp_path / "clean")).problems == ()


def test_a_name_in_the_tags_of_other_players_games_is_reported(tmp_path, lake):
    others = [game(1, Annotator="by A.B (x)"), game(2, Event="a.b cup"), game(3, Note="a.bc axb")]
    others += [
        game(5, Termination="a.b won"),
        game(6, Annotator="a.b", moves="1. e5 { [%eval 0] }"),
    ]
    grade_embedded(dump(tmp_path / "a.pgn", [*others, game(4, White="a.b")]), lake)
    [warning] = plymill.delete(lake, players="a.b", dry_run=True).warnings
    assert "tags of 4 games" in warning
    assert ids(lake) == [1, 2, 3, 4, 5]


def test_an_unreadable_record_goes_with_its_games_id(tmp_path, lake):
    records = [
        json.dumps({"id": id_, "players": {"white": {}}}) for id_ in ("AbCd1234", "Other123")
    ]
    (tmp_path / "a.ndjson").write_text("".join(f"{record[:-3]}\n" for record in records))
    assert grade_embedded(tmp_path / "a.ndjson", lake).rejected == 2
    assert plymill.delete(lake, games="AbCd1234").rejects == 1
    assert files_with(lake, "AbCd1234") == []


@pytest.mark.slow
def test_a_deletion_in_an_export_takes_the_name_out_of_its_data_card(lake, tmp_path):
    players, out = [NAME, "white", "white1"], tmp_path / "out"
    path = dump(tmp_path / "Zoë_Leaver.pgn", [game(1), game(2, White="white"), *THEIRS])
    grade_embedded(path, lake, players=players)
    plymill.export(lake, out, players=players, where=f"event <> '{NAME} `s cup' OR true")
    columns = (out / "README.md").read_text().count("`white`")

    [warning] = plymill.delete(out, players=players[:2]).warnings

    assert "README.md" in warning
    assert files_with(out, "leaver") == []
    assert (out / "README.md").read_text().count("`white`") == columns > 0


def test_a_readme_of_ones_own_is_not_taken_for_a_data_card(games, lake):
    (lake / "README.md").write_text(notes := f"Source: `{NAME}`")
    assert plymill.delete(lake, players=NAME).warnings == ()
    assert (lake / "README.md").read_text() == notes


@pytest.mark.slow
def test_a_deletion_by_date_reaches_the_weights_of_an_export(tmp_path, lake):
    games = [game(n, date=f"2024.03.0{n}") for n in (1, 2, 3)]
    games += [game(n, date="2024.02.01", WhiteElo=2400) for n in range(10, 16)]
    grade_embedded(dump(tmp_path / "a.pgn", games), lake, per_band=3)
    plymill.export(lake, out := tmp_path / "out")
    plymill.delete(out, until="2024-03-02")
    assert globbed(out, "weights", "game_id") == [("g0000003",)]
    plymill.delete(out, until="2024-03-03")
    assert globbed(out, "weights") == []


@pytest.mark.slow
def test_a_name_that_an_earlier_release_stored_with_its_quotes_goes_too(tmp_path):
    lake = shutil.copytree(
        Path(__file__).parent.parent / "release/lake-2-misread", tmp_path / "lake"
    )
    query = "SELECT DISTINCT player FROM player_games WHERE contains(player, 'Ann') ORDER BY ALL"
    assert ask(lake, query) == [('"Ann"',), ("Ann",)]
    plymill.delete(lake, players="Ann", sites="all")
    assert ask(lake, query) == []


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({}, "Say which games"),
        ({"players": " "}, "is empty"),
        ({"players": "a", "until": "2024"}, "only one of"),
        ({"until": "last week"}, "not a date"),
        ({"games": "https://example.org/1"}, "Give the id"),
    ],
)
def test_an_unclear_selection_is_refused(selection, message, lake):
    with pytest.raises(plymill.UsageError, match=message):
        plymill.delete(lake, **selection)


def test_the_command_asks_first_and_never_guesses(games, lake, cli):
    command = ("delete", "--lake", lake, "--player", NAME)
    refused = cli(*command, input="y\n", expect=2)
    assert "would delete 2 games and 2 rejects" in refused.stderr
    assert "--yes" in refused.stderr
    for answer, code, left in ((b"\n", 1, 6), (b"y\n", 0, 4)):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        cli(*command, stdin=terminal, expect=code)
        os.close(keyboard)
        os.close(terminal)
        assert len(ids(lake)) == left
    commits = Lake.open(lake).state.number
    assert "no such game" in cli(*command, "--yes").stdout
    assert Lake.open(lake).state.number == commits
    assert "keeps out the games of 1 player" in cli("status", "--lake", lake).stdout


@pytest.mark.slow
@pytest.mark.parametrize("release", ["lake-1", "lake-2"])
def test_an_older_lake_loses_only_that_player(release, tmp_path):
    lake = shutil.copytree(Path(__file__).parent.parent / "release" / release, tmp_path / "lake")
    [(name,)] = ask(lake, "SELECT min(white) FROM games")
    others = (
        f"SEMI JOIN (FROM games WHERE '{name}' NOT IN (white, black)) USING (analysis, game_id)"
    )
    tables = ("player_games", "moves", "positions", "errors")
    expected = [ask(lake, f"FROM {table} {others} ORDER BY ALL") for table in tables]
    assert plymill.delete(lake, players=name).games
    assert [ask(lake, f"FROM {table} ORDER BY ALL") for table in tables] == expected
    assert verify(Lake.open(lake)).problems == ()


def test_a_lake_on_s3_is_left_with_no_staged_file(s3, tmp_path):
    lake = "s3://chess/deleting"
    grade_embedded(dump(tmp_path / "a.pgn", [*OTHERS, *THEIRS]), lake)
    assert plymill.delete(lake, players=NAME).games == 2
    assert ask(lake, "SELECT count(DISTINCT game_id) FROM moves") == [(4,)]
    assert Lake.open(lake).store.walk("staging") == []
    assert verify(Lake.open(lake)).problems == ()
