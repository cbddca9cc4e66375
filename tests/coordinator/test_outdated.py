"""A run never says "complete" on the strength of something that is no longer true."""

import os
import threading

import pytest
from msgspec.structs import replace

import plymill
from plymill.base.errors import PlymillError
from plymill.pipeline.coordinator.jobs import grade_run
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.coordinator.sinks import sink
from plymill.pipeline.ingest import scan
from plymill.pipeline.ingest.dumps import find_dumps
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance import removal
from plymill.pipeline.maintenance.verification import verify
from plymill.schemas.analysis import EMBEDDED
from plymill.schemas.selection import Selection
from tests.harness.dumps import dump, game, globbed
from tests.harness.inline import InlineExecutor, grade_embedded

ALL = [(f"g{number:07}",) for number in range(20)]


@pytest.fixture
def lake(tmp_path):
    return tmp_path / "lake"


@pytest.fixture(autouse=True)
def small_commits(monkeypatch):
    """A commit for every shard."""
    monkeypatch.setattr(sink, "MAX_RESULTS", 1)


def halves(folder):
    return [dump(folder / "a.pgn", range(10)), dump(folder / "b.pgn", range(10, 20))]


def run(opened, dumps, should_stop=lambda: False):
    return grade_run(
        opened,
        Request(tuple(dumps), Selection(), EMBEDDED),
        lambda area: InlineExecutor(area, lambda *_: None),
        shard_games=2,
        should_stop=should_stop,
        on_progress=lambda _: None,
    )


def first_dump_is_done(lake):
    return any(each.dumps[0].complete for each in Lake.open(lake).state.runs.values())


def damage_once(lake, monkeypatch):
    """As if the run were frozen until its lease lapsed, while someone dropped a damaged file."""
    monkeypatch.setattr(removal, "leases", lambda _: {})
    dropped = []

    def meanwhile():
        if not dropped and first_dump_is_done(lake):
            dropped.append(Lake.open(lake).state.parts()[0].plies.path)
            (lake / dropped[0]).write_bytes(b"damaged")
            assert verify(Lake.open(lake), drop_damaged=True).repairs
        return False

    return meanwhile, dropped


@pytest.mark.slow
def test_a_run_that_slept_through_a_repair_grades_the_lost_games(tmp_path, lake, monkeypatch):
    meanwhile, dropped = damage_once(lake, monkeypatch)
    summary = run(Lake.open(lake, create=True), find_dumps(halves(tmp_path)), meanwhile)
    assert dropped
    assert (summary.state, globbed(lake, "games", "game_id")) == ("complete", ALL)
    assert verify(Lake.open(lake)).problems == ()


@pytest.mark.slow
def test_a_run_that_cannot_read_its_pipe_again_says_so(tmp_path, lake, monkeypatch):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["".join(map(game, range(10)))]).start()
    meanwhile, _ = damage_once(lake, monkeypatch)
    with pytest.raises(PlymillError, match="same command again"):
        run(Lake.open(lake, create=True), find_dumps([pipe, halves(tmp_path)[1]]), meanwhile)


@pytest.mark.slow
def test_a_run_forgets_its_bookmarks_if_its_analysis_is_dropped_as_it_starts(tmp_path, lake):
    dumps = find_dumps(halves(tmp_path))
    stopped = run(Lake.open(lake, create=True), dumps, lambda: first_dump_is_done(lake))
    assert stopped.state == "stopped"
    read_before_the_drop = Lake.open(lake)
    removal.drop_analysis(Lake.open(lake), "embedded")
    assert run(read_before_the_drop, dumps).state == "complete"
    assert globbed(lake, "games", "game_id") == ALL


def test_a_dump_that_is_replaced_before_its_scan_is_not_recorded_as_done(tmp_path, lake):
    found = find_dumps([dump(tmp_path / "a.pgn", range(20))])
    dump(tmp_path / "other.pgn", range(50, 70)).replace(tmp_path / "a.pgn")
    [problem] = run(Lake.open(lake, create=True), found).problems
    assert "a.pgn has changed" in problem
    assert grade_embedded(dump(tmp_path / "a.pgn", range(20)), lake).state == "complete"
    assert globbed(lake, "games", "game_id") == ALL


def test_a_dump_that_is_overwritten_in_mid_scan_yields_no_game(tmp_path, monkeypatch):
    [found] = find_dumps([dump(tmp_path / "a.pgn", range(20))])
    read_text = scan.read_text

    def after_overwriting(*arguments):
        dump(tmp_path / "a.pgn", range(50, 71))
        return read_text(*arguments)

    monkeypatch.setattr(scan, "read_text", after_overwriting)
    with pytest.raises(PlymillError, match="has changed"):
        next(scan.scan_dump(found, Selection(), scan.Bookmark(), None))


@pytest.mark.slow
def test_a_rescan_heals_a_run_whose_bookmarks_are_wrong(tmp_path, lake):
    games = dump(tmp_path / "a.pgn", range(20))
    grade_embedded(games, lake, shard_games=5)
    opened = Lake.open(lake)
    opened.commit(lambda state: Change(removed=list(state.parts()[0].files)))
    assert plymill.grade(games, lake, evals="embedded").graded == 0
    assert "--rescan" in " ".join(verify(Lake.open(lake)).problems)
    assert plymill.grade(games, lake, evals="embedded", rescan=True, jobs=1).graded == 5
    assert globbed(lake, "games", "game_id") == ALL
    assert verify(Lake.open(lake)).problems == ()


def as_the_first_release_wrote_it(run, **changes):
    dumps = tuple(replace(each, began_at=None, **changes) for each in run.dumps)
    return Change(runs=[replace(run, dumps=dumps)])


@pytest.mark.slow
def test_verify_finds_an_old_run_that_kept_its_bookmarks_after_a_drop(tmp_path, lake):
    games = dump(tmp_path / "a.pgn", range(20))
    grade_embedded(games, lake)
    grade_embedded(games, lake, min_rating=1)
    opened = Lake.open(lake)
    stale = list(opened.state.runs.values())[1]
    removal.drop_analysis(opened, "embedded")
    grade_embedded(dump(tmp_path / "b.pgn", [50]), lake)
    opened.commit(lambda _: as_the_first_release_wrote_it(stale))
    [problem] = verify(opened).problems
    assert f"Run {stale.id} counted 20 games and lists 0" in problem
    plymill.grade(games, lake, evals="embedded", min_rating=1, rescan=True, jobs=1)
    assert verify(Lake.open(lake)).problems == ()


@pytest.mark.slow
def test_verify_finds_an_old_run_that_read_another_file(tmp_path, lake):
    games = dump(tmp_path / "a.pgn", [1, 2, 2])
    first = grade_embedded(games, lake).run
    grade_embedded(games, lake, min_rating=1)
    opened = Lake.open(lake)
    opened.commit(lambda state: as_the_first_release_wrote_it(state.runs[first]))
    assert verify(opened).problems == ()  # a dump may hold a game twice
    shorter = {"bookmark": scan.Bookmark(7)}
    opened.commit(lambda state: as_the_first_release_wrote_it(state.runs[first], **shorter))
    [problem] = verify(opened).problems
    assert "disagree on the length of a.pgn" in problem
