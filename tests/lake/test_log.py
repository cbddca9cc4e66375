import datetime
import functools
import itertools
import json
import shutil

import pyarrow as pa
import pytest

from plymill import PlymillError, UsageError
from plymill.pipeline.lake import index
from plymill.pipeline.lake import lake as log
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.store import FolderStore
from plymill.schemas.analysis import Analysis
from plymill.schemas.tables import GAMES
from tests.harness.dumps import globbed, staged


def rows(*ids, day=1):
    date = day and datetime.date(2024, 3, day)
    return pa.Table.from_pylist([{"game_id": id_, "date": date} for id_ in ids], GAMES)


def adding(*tables, replacing=False):
    def prepare(state):
        change = Change(removed=list(state.files.values()) if replacing else [])
        for table in tables:
            change.add("games", table, analysis="a", month="2024-03")
        return change

    return prepare


def ids(lake):
    files = lake.state.files_of("games")
    return sorted(i for file in files for i in lake.read(file)["game_id"].to_pylist())


class Killed(BaseException):
    pass


class DyingStore(FolderStore):
    """Stops dead before its n-th change to the disk."""

    def __init__(self, root, survives):
        super().__init__(root)
        self.survives = survives

    def move(self, targets):
        for source, target in targets.items():
            self.delete("a step of its own")
            super().move({source: target})

    def __getattribute__(self, name):
        if name in ("write", "write_new", "create", "move", "delete", "delete_folder"):
            self.survives -= 1
            if self.survives < 0:
                raise Killed
        return super().__getattribute__(name)


def test_a_commit_killed_at_any_step_is_all_or_nothing_and_never_doubles_a_row(tmp_path):
    outcomes = set()
    for survives in itertools.count():
        root = tmp_path / str(survives)
        Lake.open(root, create=True).commit(adding(rows("a"), rows("b")))
        try:
            Lake(DyingStore(root, survives)).commit(
                adding(rows("a", "b"), rows("c"), replacing=True)
            )
            break
        except Killed:
            seen = globbed(root, "games", "game_id")
            assert len(seen) == len(set(seen))
        lake = Lake.open(root)
        outcomes.add(tuple(ids(lake)))
        assert [i for (i,) in globbed(root, "games", "game_id")] == ids(lake)
        lake.commit(adding(rows("z")))
        assert staged(root) == []
    assert outcomes == {("a", "b"), ("a", "b", "c")}


def test_the_loser_of_a_race_prepares_again_on_the_winners_state(tmp_path):
    ours, theirs = Lake.open(tmp_path, create=True), Lake.open(tmp_path)
    seen = []

    def prepare(state):
        seen.append(state.number)
        if len(seen) == 1:
            theirs.commit(adding(rows("theirs")))
        return adding(rows(f"try{len(seen)}"))(state)

    ours.commit(prepare)
    assert seen == [0, 1]
    assert globbed(tmp_path, "games", "game_id") == [("theirs",), ("try2",)]
    assert staged(tmp_path) == []


def test_a_reader_that_cannot_write_sees_an_unfinished_commit_whole(tmp_path):
    Lake.open(tmp_path, create=True)
    with pytest.raises(Killed):
        Lake(DyingStore(tmp_path, survives=3)).commit(adding(rows("a")))

    class ReadOnly(FolderStore):
        def move(self, targets):
            raise PermissionError(13, "Permission denied")

    assert ids(Lake(ReadOnly(tmp_path))) == ["a"]
    assert globbed(tmp_path, "games") == []


def test_opening_reads_only_the_records_after_the_checkpoint_and_lists_only_later_ones(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(log, "CHECKPOINT_EVERY", 4)
    lake = Lake.open(tmp_path, create=True)
    for name in "abcde":
        lake.commit(adding(rows(name)))
    reads = []

    class Watched(FolderStore):
        def walk(self, folder, after=""):
            assert (folder, after) == ("log", "log/000000000004.json")
            return super().walk(folder, after)

        def read(self, path):
            reads.append(path)
            return super().read(path)

    assert Lake(Watched(tmp_path)).state == lake.state
    assert reads == ["log/checkpoint.json", "log/000000000005.json", "log/000000000006.json"]
    (tmp_path / "log/checkpoint.json").write_text("{torn")
    assert ids(Lake.open(tmp_path)) == list("abcde")


def test_a_moved_lake_opens(tmp_path):
    Lake.open(tmp_path / "old", create=True).commit(adding(rows("a")))
    assert ids(Lake.open(shutil.move(tmp_path / "old", tmp_path / "month=1 [new]"))) == ["a"]


@pytest.mark.parametrize("record", ["lake.json", "log/000000000001.json"])
def test_a_newer_format_is_refused(tmp_path, record):
    Lake.open(tmp_path, create=True).commit(adding(rows("a")))
    (tmp_path / record).write_text(json.dumps({"format": 99, "added": "in another shape"}))
    with pytest.raises(PlymillError, match=r"format 99.*Upgrade plymill"):
        Lake.open(tmp_path)


def test_a_folder_with_someone_elses_games_is_not_made_a_lake(tmp_path):
    (tmp_path / "games").mkdir()
    (tmp_path / "games" / "mine.pgn").touch()
    with pytest.raises(PlymillError, match="already has a `games`"):
        Lake.open(tmp_path, create=True)
    with pytest.raises(PlymillError, match="is not a folder"):
        Lake.open(tmp_path / "games" / "mine.pgn", create=True)
    with pytest.raises(PlymillError, match="There is no lake"):
        Lake.open(tmp_path)


def test_an_analysis_is_found_by_a_unique_part_of_its_name(tmp_path):
    names = ["fish-15-depth-1-aa", "fish-15-depth-12-bb", "embedded"]
    lake = Lake.open(tmp_path, create=True)
    lake.commit(lambda _: Change(analyses=[Analysis(name, None, {}) for name in names]))
    found = [lake.state.find_analysis(part).name for part in ("depth-1", "depth-12", "emb")]
    assert found == names
    with pytest.raises(UsageError, match="More than one analysis"):
        lake.state.find_analysis("fish")


def test_in_a_large_lake_only_files_of_nearby_or_unknown_dates_are_searched(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "SMALL_TABLE_ROWS", 0)
    lake = Lake.open(tmp_path, create=True)
    days = {"far": 1, "before": 9, "same": 10, "after": 11, "later": 12, "undated": None}
    lake.commit(adding(*(rows(name, day=day) for name, day in days.items())))
    new = index.GameIndex(lake).absent(lake.state.files_of("games"), rows(*days, "far", day=10))
    assert new["game_id"].to_pylist() == ["far", "later"]


def test_in_a_large_lake_a_copy_without_a_date_is_known_by_its_sites_id(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "SMALL_TABLE_ROWS", 0)
    lake, hashed = Lake.open(tmp_path, create=True), "0" * 32
    lake.commit(adding(rows("abcd1234", hashed)))
    absent = functools.partial(index.GameIndex(lake).absent, lake.state.files_of("games"))
    assert absent(rows("abcd1234", day=None)).num_rows == 0
    assert absent(rows(hashed, day=None)).num_rows == 1  # no dated file was searched for it


def test_a_tilde_is_a_home_folder_or_a_mistake(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    assert Lake.open("~/lake", create=True).store.location == str(tmp_path / "home/lake")
    assert Lake.open("./~lake", create=True).store.location == str(tmp_path / "~lake")
    with pytest.raises(UsageError, match="Did you mean ~/lake"):
        Lake.open("~lake")
