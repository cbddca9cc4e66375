"""The real `plymill engine install`, and the engine that it gives."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from plymill.workers.engine import builds, compiling, install, uci
from plymill.workers.engine.identity import identify
from plymill.workers.engine.uci import Engine
from plymill.workers.model.scale import landmarks_of, yardstick
from tests.conftest import SAMPLE
from tests.harness.dumps import globbed
from tests.passes.shards import classics, released, rows_digest

pytestmark = pytest.mark.skipif(not compiling.is_debian(), reason="it builds Debian's source")

KEPT_ENGINES = Path(__file__).parents[2] / ".test-engines"


@pytest.fixture(scope="module")
def compiled_stockfish(cli):
    """`engine install` compiles it, unless an earlier run has left it intact in the folder."""
    build_code = b"".join(Path(each.__file__).read_bytes() for each in (builds, compiling, install))
    key = hashlib.sha256(build_code + repr(builds.builds_for_this_cpu()).encode()).hexdigest()
    folder = KEPT_ENGINES / key[:16]
    if KEPT_ENGINES.exists() and not any(folder.glob("stockfish-*")):
        shutil.rmtree(KEPT_ENGINES)  # it is from other build code, or from a build that was killed
    return json.loads(cli("engine", "install", "--dir", folder, "--json").stdout)["path"]


def test_the_built_engine_is_the_default_and_needs_no_advice(cli, compiled_stockfish, tmp_path):
    folder = Path(compiled_stockfish).parent
    assert list(folder.iterdir()) == [Path(compiled_stockfish)]
    here = {"PLYMILL_ENGINE_DIR": str(folder)}
    cli("grade", SAMPLE, "--lake", tmp_path, "--preset", "bulk", "--limit", 1, env=here)
    [(analysis,)] = globbed(tmp_path, "games", "analysis")
    assert analysis.startswith("stockfish-17.1-bulk-")
    assert "engine install" not in cli("doctor", env=here).stdout


@pytest.mark.parametrize(
    ("analysis", "games", "rows"),
    [
        ("bulk", 14, "b0ba945688dc"),
        ("standard", 1, "cebd52b16b6d"),
        (released("17.1-bulk"), 14, "8e93bad80e52"),
    ],
    ids=["bulk", "standard", "an older lake's bulk"],
)
@pytest.mark.parametrize("queued", [True, False], ids=["queued", "one by one"])
def test_an_analysis_gives_the_rows_that_it_gave_when_it_was_named(
    compiled_stockfish, monkeypatch, analysis, games, rows, queued
):
    """If this fails, the search has changed, and existing analyses would change their meaning."""
    if not queued:
        monkeypatch.setattr(uci, "_QUEUES_COMMANDS", ())
    with Engine(compiled_stockfish) as engine:
        assert rows_digest(engine, analysis, classics(games)) == rows


def test_the_scale_that_other_engines_are_put_on_is_this_engines(compiled_stockfish):
    with Engine(compiled_stockfish) as engine:
        assert identify(engine) == yardstick().engine
        assert landmarks_of(engine, yardstick().fens) == yardstick().landmarks
