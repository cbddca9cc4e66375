"""Whatever root does to a lake, the service that owns it can still write there."""

import os
import stat

import pytest

from plymill.pipeline.lake.store import open_store
from tests.harness.dumps import dump

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act for another user")

SERVICE = (10001, 10002)


def owner_of(path):
    return path.stat().st_uid, path.stat().st_gid


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def home(tmp_path):
    """The service's folder. Root has a strict umask, as on a hardened host."""
    folder = tmp_path / "home"
    folder.mkdir()
    os.chown(folder, *SERVICE)
    usual = os.umask(0o077)
    yield folder
    os.umask(usual)


def test_no_command_of_root_leaves_anything_that_is_not_the_owners(home, tmp_path, cli):
    for command in (
        ["grade", dump(tmp_path / "games.pgn", range(4)), "--evals", "embedded"],
        ["grade", dump(tmp_path / "more.pgn", [5]), "--evals", "embedded", "--positions"],
        ["sql", "FROM method_phases('lichess')"],  # which stores a layer
        ["compact"],
        ["delete", "--player", "white1", "--yes"],
    ):
        before = set(home.rglob("*"))
        cli(*command, "--lake", home / "lakes" / "main", env={"PLYMILL_JOBS": "1"})
        assert set(home.rglob("*")) - before, f"{command} wrote nothing"
        assert {owner_of(path) for path in home.rglob("*")} == {SERVICE}, command


def test_a_night_of_root_leaves_files_that_the_next_night_can_replace(home, tmp_path, cli):
    dump(tmp_path / "drop" / "games.pgn", [1])
    (tmp_path / "night.toml").write_text(
        'lake = "home/lake"\nsummary = "home/out/last.json"\nmetrics = "home/night.prom"\n'
        'settle_seconds = 0\n[[source]]\nfolder = "drop"\n[[grade]]\nevals = "embedded"\n'
    )
    cli("nightly", tmp_path / "night.toml", "--jobs", 1)
    assert (home / "out/last.json").exists()
    assert {owner_of(path) for path in home.rglob("*")} == {SERVICE}


def test_a_folder_is_the_owners_from_the_moment_that_it_has_its_name(home, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fchown", killed)
    with pytest.raises(KeyboardInterrupt):
        open_store(home).write("log/1.json", b"")
    assert not (home / "log").exists()


def test_a_lake_that_a_group_shares_stays_shared(home):
    os.chown(home, 0, SERVICE[1])
    home.chmod(0o2770)
    open_store(home).write("log/1.json", b"")
    assert (mode_of(home / "log"), mode_of(home / "log/1.json")) == (0o2770, 0o660)
    assert owner_of(home / "log/1.json") == (0, SERVICE[1])


def test_nothing_is_opened_to_users_who_could_not_write_before(home):
    home.chmod(0o755)
    open_store(home).write("log/1.json", b"")
    assert (mode_of(home / "log"), mode_of(home / "log/1.json")) == (0o700, 0o600)


def test_a_lake_in_a_folder_like_tmp_is_roots_own(home):
    home.chmod(0o1777)
    open_store(home / "lake").write("lake.json", b"")
    assert (owner_of(home / "lake")[0], mode_of(home / "lake")) == (0, 0o700)


def test_a_link_in_the_lake_gives_its_owner_no_file_elsewhere(home, tmp_path):
    (tmp_path / "roots").mkdir()
    (home / "nights").symlink_to(tmp_path / "roots")
    open_store(home).write("nights/last.json", b"")
    assert owner_of(tmp_path / "roots/last.json")[0] == 0
