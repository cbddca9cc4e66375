import datetime
import gzip
import json
import os
import shutil

import pytest
from prometheus_client.parser import text_string_to_metric_families

import plymill
from plymill.pipeline.coordinator.sinks import sink
from plymill.pipeline.lake import index, parts, staging
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staging import LeaseKeeper, StagingArea
from plymill.pipeline.maintenance.compaction import compact
from plymill.pipeline.maintenance.removal import drop_analysis
from plymill.pipeline.maintenance.status import lake_status
from plymill.pipeline.maintenance.verification import verify, verify_location
from plymill.pipeline.query import connection
from plymill.schemas.records import Tally
from plymill.schemas.tasks import Progress
from tests.harness.dumps import contents, dump, game, globbed
from tests.harness.inline import grade_embedded


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Twelve games and a reject over two months, in many small files."""
    folder = tmp_path_factory.mktemp("care")
    games = [game(n, date=f"2024.0{2 + n % 2}.{20 - n:02}") for n in range(12)]
    dump(folder / "a.pgn", [*games, game(99, moves="1. e4 { [%eval 0] } e4")])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sink, "MAX_RESULTS", 1)
        for limit in (4, 8, 13):
            grade_embedded(folder / "a.pgn", folder / "lake", shard_games=3, limit=limit)
    return folder


@pytest.fixture
def lake(original, tmp_path):
    return shutil.copytree(original / "lake", tmp_path / "lake")


def scores(lake):
    with plymill.connect(lake) as connection:
        return connection.sql("FROM player_games ORDER BY ALL").fetchall()


@pytest.mark.slow
def test_compaction_leaves_one_part_a_month_and_the_same_rows(lake):
    rows, scored = contents(lake), scores(lake)
    cost = lake_status(Lake.open(lake)).analyses[0].core_hours
    assert len(Lake.open(lake).state.parts()) > 2
    compact(opened := Lake.open(lake))
    assert sorted(part.games.month for part in opened.state.parts()) == ["2024-02", "2024-03"]
    assert (contents(lake), scores(lake)) == (rows, scored)
    assert lake_status(opened).analyses[0].core_hours == pytest.approx(cost, abs=1e-5)
    for part in opened.state.parts():
        order = opened.read(part.plies, ["game_id", "ply"])
        assert order == order.sort_by([("game_id", "ascending"), ("ply", "ascending")])
    assert verify(opened).problems == ()
    commits = opened.state.number
    compact(opened)
    assert opened.state.number == commits


def test_compaction_keeps_parts_under_their_size(lake, monkeypatch):
    monkeypatch.setattr(parts, "PART_PLIES", 50)
    before = len(Lake.open(lake).state.parts())
    compact(opened := Lake.open(lake))
    assert 2 < len(opened.state.parts()) < before
    assert max(part.plies.rows for part in opened.state.parts()) <= 50


def test_an_overtaken_connection_says_to_reconnect(lake):
    with plymill.connect(lake) as connection:
        compact(Lake.open(lake))
        with pytest.raises(Exception, match="Reconnect"):
            connection.sql("SELECT count(*) FROM plies").fetchall()


@pytest.mark.slow
def test_a_run_carries_on_across_a_compaction(original, lake, tmp_path):
    more = dump(tmp_path / "b.pgn", [game(n, date=f"2024.0{2 + n % 2}.20") for n in range(16)])
    summary = grade_embedded(
        more, lake, shard_games=2, intercept=lambda *_: compact(Lake.open(lake)) and None
    )
    assert (summary.graded, summary.already_in_lake) == (4, 12)
    assert verify(Lake.open(lake)).problems == ()


def test_compaction_does_not_launder_a_damaged_file(lake):
    path = next(lake.glob("plies/**/*.parquet"))
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    with pytest.raises(plymill.PlymillError, match="verify --drop-damaged"):
        compact(Lake.open(lake))


@pytest.mark.slow
@pytest.mark.parametrize("table", ["games", "plies", "run_games", "rejects", "layers"])
@pytest.mark.parametrize("fault", ["flipped", "deleted"])
def test_a_damaged_file_is_found_dropped_and_made_again(original, lake, table, fault):
    path = min(lake.glob(f"{table}/**/*.parquet"))
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content) if fault == "flipped" else path.unlink()
    [problem] = verify(Lake.open(lake)).problems
    assert path.name in problem

    assert verify(Lake.open(lake), drop_damaged=True).problems == ()
    for limit in (4, 8, 13):
        grade_embedded(original / "a.pgn", lake, limit=limit)
    assert contents(lake) == contents(original / "lake")
    assert scores(lake) == scores(original / "lake")
    assert verify(Lake.open(lake)).problems == ()


def test_a_stray_file_is_reported_and_moved_out_of_a_globs_way(lake, cli):
    rows = globbed(lake, "plies")
    path = next(lake.glob("plies/**/*.parquet"))
    shutil.copy(path, path.with_name("copy.parquet"))
    assert "copy.parquet is in no commit" in cli("verify", "--lake", lake, expect=1).stdout
    cli("verify", "--lake", lake, "--drop-damaged")
    assert globbed(lake, "plies") == rows
    assert len(list(lake.glob("staging/strays/**/copy.parquet.stray"))) == 1


def test_a_gap_in_the_log_is_reported_and_nothing_is_dropped_for_it(lake):
    rows = contents(lake)
    (lake / "log/000000000002.json").unlink()
    [problem] = verify_location(lake, drop_damaged=True).problems
    assert "000000000002.json is missing" in problem
    assert contents(lake) == rows


def test_a_gap_in_the_log_stops_readers_and_writers(lake, tmp_path):
    (lake / "log/000000000002.json").unlink()
    with pytest.raises(plymill.PlymillError, match=r"000000000002\.json is missing"):
        plymill.connect(lake)
    with pytest.raises(plymill.PlymillError, match=r"000000000002\.json is missing"):
        grade_embedded(dump(tmp_path / "b.pgn", [50]), lake)
    assert not (lake / "log/000000000002.json").exists()


def test_verify_goes_on_when_a_compaction_overtakes_it(lake, monkeypatch):
    real = connection.open_connection

    def after_a_compaction(*arguments):
        compact(Lake.open(lake))
        return real(*arguments)

    monkeypatch.setattr(connection, "open_connection", after_a_compaction)
    opened = Lake.open(lake)
    files = len(opened.state.files)
    verdict = verify(opened)
    assert (verdict.problems, verdict.files < files) == ((), True)


def test_a_plain_file_in_the_way_of_a_new_lake_is_named(tmp_path):
    (tmp_path / "games").write_text("1. e4")
    with pytest.raises(plymill.PlymillError, match="already has a `games`"):
        Lake.open(tmp_path, create=True)
    assert not (tmp_path / "lake.json").exists()


@pytest.mark.slow
def test_a_commit_that_could_not_be_finished_is_never_decided(lake, tmp_path, monkeypatch):
    theirs, commits = lake / "plies/embedded/2024-03", Lake.open(lake).state.number
    with monkeypatch.context() as patch:  # since root may write anywhere
        patch.setattr(os, "access", lambda path, _: path != f"{theirs}/")
        with pytest.raises(PermissionError) as refusal:
            grade_embedded(dump(tmp_path / "b.pgn", [50]), lake)
    assert refusal.value.filename == str(theirs)
    assert Lake.open(lake).state.number == commits
    assert grade_embedded(tmp_path / "b.pgn", lake).state == "complete"


@pytest.mark.slow
def test_a_doubled_game_and_a_lost_one_break_the_accounting(lake):
    opened = Lake.open(lake)
    doubled, lost = opened.state.parts()[:2]
    change = Change(removed=list(lost.files))
    for file in (doubled.games, doubled.plies):
        change.add(file.table, opened.read(file), analysis="embedded", month=file.month, part="x")
    opened.commit(lambda _: change)
    problems = " ".join(verify(opened).problems)
    assert "is in embedded 2 times" in problems
    assert "games that the lake does not have" in problems
    verdict = verify(opened, drop_damaged=True)
    assert all("games that the lake does not have" in problem for problem in verdict.problems)
    assert (bool(verdict.problems), verify(opened).repairable) == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize("compacted", [False, True])
def test_copies_that_a_wrong_date_let_in_are_dropped_for_good(tmp_path, monkeypatch, compacted):
    first = dump(tmp_path / "a.pgn", [1, 2, 3])
    copies = [game(1, date="2024.03.25"), game(2, date="2023.01.01"), game(4, date="2024.03.25")]
    second = dump(tmp_path / "b.pgn", copies)
    lake = tmp_path / "lake"
    monkeypatch.setattr(index, "SMALL_TABLE_ROWS", 0)
    for games in (first, second):
        grade_embedded(games, lake)
    if compacted:
        compact(Lake.open(lake))
    verdict = verify(Lake.open(lake))
    assert (len(verdict.problems), verdict.repairable) == (2, True)
    assert verify(Lake.open(lake), drop_damaged=True).problems == ()
    assert grade_embedded(second, lake).graded == 0
    games, listed = (globbed(lake, t, "game_id, month, date") for t in ("games", "run_games"))
    assert (len(games), len(listed), set(listed)) == (4, 6, set(games))
    assert (len(globbed(lake, "plies")), len(scores(lake))) == (4 * 12, 4 * 2)


@pytest.mark.slow
def test_a_run_that_graded_both_copies_still_adds_up(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "SMALL_TABLE_ROWS", 0)
    games = dump(tmp_path / "a.pgn", [1, game(1, date="2023.01.01")])
    assert grade_embedded(games, tmp_path / "lake").graded == 2
    assert verify(Lake.open(tmp_path / "lake"), drop_damaged=True).problems == ()
    assert globbed(tmp_path / "lake", "run_games", "game_id, month") == [("g0000001", "2024-03")]


@pytest.mark.slow
@pytest.mark.parametrize("design", [{}, {"per_band": 10}])
def test_a_game_that_is_lost_and_then_deleted_leaves_its_runs_list(tmp_path, design):
    lake = tmp_path / "lake"
    games = dump(tmp_path / "a.pgn", [1, 2, game(3, White="leaver")])
    grade_embedded(games, lake, **design)
    next(lake.glob("games/**/*.parquet")).write_bytes(b"damaged")
    verify(Lake.open(lake), drop_damaged=True)
    plymill.delete(lake, players="leaver", even_if_absent=True)

    assert [grade_embedded(games, lake, **design).graded for _ in range(2)] == [2, 0]

    assert verify(Lake.open(lake)).problems == ()
    assert sorted(globbed(lake, "run_games", "game_id")) == [("g0000001",), ("g0000002",)]
    with plymill.connect(lake) as connection:
        assert connection.sql("SELECT deleted FROM runs").fetchall() == [(1,)]
        assert connection.sql("SELECT DISTINCT weight FROM run_games").fetchall() == [(1,)]


def test_a_run_that_died_before_its_first_commit_shows_as_interrupted(lake, monkeypatch):
    StagingArea(Lake.open(lake).store, "1").renew_lease(
        Progress("abc", "embedded", tally=Tally(seen=5))
    )
    monkeypatch.setattr(staging, "LEASE_TERM", datetime.timedelta(0))
    run = lake_status(Lake.open(lake)).runs[-1]
    assert (run.run, run.state, run.pending) == ("abc", "interrupted", 5)


def test_a_file_managers_droppings_in_staging_harm_nothing(original, lake):
    Lake.open(lake).store.write("staging/desks/.DS_Store", b"\0")
    assert len(lake_status(Lake.open(lake)).runs) == 3
    assert grade_embedded(original / "a.pgn", lake).already_in_lake == 12


@pytest.mark.slow
def test_the_run_of_a_cut_dump_leaves_status_once_the_whole_one_is_graded(tmp_path):
    whole = gzip.compress(dump(tmp_path / "a.pgn", range(9)).read_bytes())

    def states_after(name, content, **selection):
        (tmp_path / name).write_bytes(content)
        grade_embedded(tmp_path / name, tmp_path / "lake", **selection)
        return [run.state for run in lake_status(Lake.open(tmp_path / "lake")).runs]

    assert states_after("a.gz", whole[:-300]) == ["incomplete"]
    assert states_after("a.gz", whole, limit=1) == ["incomplete", "complete"]
    assert states_after("a.gz", whole) == ["complete", "complete"]
    assert states_after("a.gz", whole[:-200]) == ["complete", "complete", "incomplete"]


def test_an_analysis_is_dropped_only_on_request_and_can_be_graded_again(original, lake, cli):
    listed = json.loads(cli("analyses", "--lake", lake, "--json").stdout)["analyses"]
    assert [(each["name"], each["games"], each["plies"]) for each in listed] == [
        ("embedded", 12, 144)
    ]
    assert "--yes" in cli("analyses", "--lake", lake, "--drop", "emb", input="", expect=2).stderr
    cli("analyses", "--lake", lake, "--drop", "emb", "--yes")
    assert list(lake.rglob("*.parquet")) == []
    assert grade_embedded(original / "a.pgn", lake, limit=13).graded == 12


def test_a_live_run_shows_in_status_and_protects_its_analysis(lake, cli):
    tally = Tally(seen=50, graded=20)
    progress = Progress("abc", "embedded", tally=tally, remaining=30, games_per_second=0.5, slots=4)
    with LeaseKeeper(Lake.open(lake).store, progress):
        assert "4 slots, 30.0 games/min, 0:01:00 left" in cli("status", "--lake", lake).stdout
        metrics = cli("status", "--lake", lake, "--prometheus").stdout
        with pytest.raises(plymill.PlymillError, match="Run abc is grading embedded"):
            drop_analysis(Lake.open(lake), "embedded")
    values = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(metrics)
        for sample in family.samples
    }
    assert values["plymill_lake_games", "embedded"] == 12
    assert values["plymill_runs", "running"] == 1
    assert values["plymill_runs", "complete"] == 3
    assert values["plymill_pending_games",] == 30
    assert [run.state for run in lake_status(Lake.open(lake)).runs] == ["complete"] * 3
