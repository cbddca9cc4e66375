"""`delete` beside other writers, and killed at each of its steps."""

import itertools
import os
import shutil
import threading
from unittest import mock

import pytest

import plymill
from plymill.pipeline.coordinator.recovery import recover
from plymill.pipeline.coordinator.sinks import sink
from plymill.pipeline.lake import staging
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staged_files import StagedFiles
from plymill.pipeline.lake.store import FolderStore
from plymill.pipeline.maintenance import deletion
from plymill.pipeline.maintenance.compaction import compact
from plymill.pipeline.maintenance.verification import verify
from tests.harness.dumps import contents, dump, files_with, game, globbed, staged
from tests.harness.inline import grade_embedded

pytestmark = pytest.mark.slow

GAMES = [
    game(n, White="leaver" if n % 3 == 0 else "stayer", date=f"2024.0{1 + n % 2}.05")
    for n in range(12)
]
OTHERS = [(f"g{n:07}",) for n in range(12) if n % 3]


@pytest.fixture
def lake(tmp_path):
    return tmp_path / "lake"


def assert_only_the_others_remain(lake):
    assert globbed(lake, "games", "game_id") == OTHERS
    assert globbed(lake, "run_games", "DISTINCT game_id") == OTHERS
    assert files_with(lake, "leaver") == staged(lake) == []
    assert verify(Lake.open(lake)).problems == ()


@pytest.mark.parametrize("shard", [0, 2])
@pytest.mark.parametrize("results_in_a_commit", [1, 100])
def test_a_run_goes_on_beside_a_deletion(tmp_path, lake, monkeypatch, shard, results_in_a_commit):
    """It reads a pipe, so it cannot start again. The lake has some of its games already."""
    monkeypatch.setattr(sink, "MAX_RESULTS", results_in_a_commit)
    grade_embedded(dump(tmp_path / "first.pgn", GAMES[8:]), lake)
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["".join(GAMES)], daemon=True).start()
    shards, warnings = itertools.count(), []

    def meanwhile(*_):
        if next(shards) == shard:
            warnings.extend(plymill.delete(lake, players="leaver").warnings)

    summary = grade_embedded(pipe, lake, shard_games=2, intercept=meanwhile)

    assert (summary.state, summary.seen, summary.pending) == ("complete", 12, 0)
    assert Lake.open(lake).state.runs[summary.run].deleted + summary.filtered == 4
    assert any("A run is grading" in text for text in warnings)
    assert_only_the_others_remain(lake)


@pytest.mark.parametrize("results_in_a_commit", [1, 100])
def test_games_come_back_after_an_undeletion_beside_a_run(
    tmp_path, lake, monkeypatch, results_in_a_commit
):
    monkeypatch.setattr(sink, "MAX_RESULTS", results_in_a_commit)
    Lake.open(lake, create=True)
    plymill.delete(lake, players="leaver", even_if_absent=True)
    path, shards = dump(tmp_path / "a.pgn", GAMES), itertools.count()

    def meanwhile(*_):
        if next(shards) == 2:
            plymill.undelete(lake, players="leaver")

    assert grade_embedded(path, lake, shard_games=2, intercept=meanwhile).filtered == 4
    assert grade_embedded(path, lake).graded == 4
    assert len(globbed(lake, "run_games")) == 12
    commits = Lake.open(lake).state.number
    grade_embedded(path, lake)
    assert Lake.open(lake).state.number == commits  # it reads the dump again only once


def test_what_others_commit_meanwhile_is_deleted_too(tmp_path, lake):
    grade_embedded(dump(tmp_path / "a.pgn", GAMES[:4]), lake)
    others = [
        lambda: compact(Lake.open(lake)),
        lambda: grade_embedded(dump(tmp_path / "b.pgn", GAMES[4:]), lake),
    ]

    def add_to(*arguments, original=StagedFiles.add_to):
        original(*arguments)
        if others:
            others.pop()()

    with mock.patch.object(StagedFiles, "add_to", add_to):
        assert plymill.delete(lake, players="leaver").games == 4
    assert_only_the_others_remain(lake)


@pytest.mark.parametrize("wakes", ["before", "after"])
def test_a_suspended_deletion_whose_files_were_cleared_changes_nothing(tmp_path, lake, wakes):
    """It is suspended before or after it has checked that its files are there."""
    grade_embedded(dump(tmp_path / "a.pgn", GAMES), lake)
    before = contents(lake)

    def add_to(*arguments, original=StagedFiles.add_to):
        if wakes == "after":
            original(*arguments)
        with mock.patch.object(staging, "is_live", lambda _: False):
            recover(Lake.open(lake))
        if wakes == "before":
            original(*arguments)

    with (
        mock.patch.object(StagedFiles, "add_to", add_to),
        pytest.raises(plymill.PlymillError, match="Nothing was changed"),
    ):
        plymill.delete(lake, players="leaver")
    assert contents(lake) == before
    assert verify(Lake.open(lake)).problems == ()


class Killed(BaseException):
    pass


def killed_at(step):
    """From that change to a file on, none happens, as if the process had died there."""
    steps = itertools.count()

    def guarded(original):
        def change(*arguments, **options):
            if next(steps) >= step:
                raise Killed
            return original(*arguments, **options)

        return change

    def move(store, targets, original=guarded(FolderStore.move)):  # noqa: B008
        for source, target in targets.items():
            original(store, {source: target})

    names = ("write", "write_new", "create", "delete", "delete_folder")
    changes = {name: guarded(getattr(FolderStore, name)) for name in names}
    return mock.patch.multiple(FolderStore, move=move, **changes)


def test_killed_at_any_step_it_has_deleted_all_or_nothing(tmp_path, lake, monkeypatch):
    grade_embedded(dump(tmp_path / "a.pgn", GAMES[::2]), lake)
    done = shutil.copytree(lake, tmp_path / "done")
    plymill.delete(done, players="leaver")
    before, after, outcomes = contents(lake), contents(done), []
    monkeypatch.setattr(staging, "is_live", lambda _: False)  # its process is dead
    for step in itertools.count():
        copy = shutil.copytree(lake, tmp_path / str(step))
        try:
            with killed_at(step), mock.patch.object(deletion, "recover"):
                plymill.delete(copy, players="leaver")
            break
        except Killed:
            Lake.open(copy)  # any reader finishes a commit that is decided
        outcomes.append([before, after].index(contents(copy)))
        plymill.delete(copy, players="leaver")
        assert contents(copy) == after
        assert files_with(copy, "leaver") == []
        assert not [path for path in staged(copy) if "commits" not in path.parts]
    assert outcomes == sorted(outcomes)
    assert min(outcomes.count(0), outcomes.count(1)) > 5
