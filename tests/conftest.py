import contextlib
import os
import shutil
import signal
from pathlib import Path

import hypothesis
import pytest

from tests.harness.commands import run_plymill
from tests.harness.web import web  # noqa: F401 (a fixture)

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

# The developer's own settings must not steer the commands under test.
for name in [name for name in os.environ if name.startswith("PLYMILL_")]:
    if name != "PLYMILL_TEST_DATA":
        del os.environ[name]
# Nor must an engine that the developer has installed.
os.environ["PLYMILL_ENGINE_DIR"] = str(Path(__file__).with_name("no-engines"))

# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # which `nohup` ignores

SAMPLE = Path(__file__).parent.parent / "plymill" / "classics.pgn"

# `make test-fast` leaves out the tests that are marked `slow`. A test gets that mark if it uses one
# of these fixtures, even through another fixture. Mark any other test of over a second yourself.
SLOW_FIXTURES = {
    "cluster",  # Redis and workers
    "s3_server",
    "browser",
    "compose",  # docker-compose
    "compiled_stockfish",
    "test_data",  # real dumps
    "cli",  # a new process for each command
}


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def test_data():
    folder = os.environ.get("PLYMILL_TEST_DATA")
    if not folder:
        pytest.skip("set PLYMILL_TEST_DATA to a folder of real dumps and reference data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def stockfish():
    path = shutil.which("stockfish", path=os.environ["PATH"] + os.pathsep + "/usr/games")
    assert path, "the tests need Stockfish; `make test-fast` installs it"
    return path


@pytest.fixture(scope="session")
def cli():
    def run(*arguments, expect=0, env=None, **options):
        done = run_plymill(list(map(str, arguments)), os.environ | (env or {}), **options)
        assert done.returncode == expect, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def sample_lake(cli, tmp_path_factory):
    """The bundled games at --nodes 2000. Copy it before changing it."""
    lake = tmp_path_factory.mktemp("sample") / "lake"
    cli("grade", SAMPLE, "--lake", lake, "--nodes", 2000)
    return lake


@pytest.fixture(scope="module")
def s3_server():
    from tests.harness.s3 import S3Server  # only here, since it is slow to import

    with contextlib.closing(S3Server()) as server:
        yield server


@pytest.fixture(scope="module")
def s3(s3_server):
    """A client of a mock server with one empty bucket, `chess`."""
    return s3_server.client
