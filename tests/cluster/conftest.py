import pytest

from tests.cluster.runs import GAMES, RUN, Stall
from tests.harness.loopback import rows_of
from tests.harness.servers import cluster  # noqa: F401


@pytest.fixture(scope="session")
def clean_rows(cli, tmp_path_factory):
    """What the local executor makes of the run, in one undisturbed shard."""
    lake = tmp_path_factory.mktemp("clean") / "lake"
    cli(*RUN, "--lake", lake, "--jobs", 1, "--shard-games", GAMES)
    rows = rows_of(lake)
    assert rows["games"].num_rows == GAMES
    return rows


@pytest.fixture
def stall(tmp_path, stockfish):
    return Stall(tmp_path, stockfish)


@pytest.fixture
def healthy(tmp_path, stockfish):
    return Stall(tmp_path, stockfish, times=0)
