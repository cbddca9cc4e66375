"""The real `plymill engine install`, and the engine that it gives."""

import json
from pathlib import Path

import pytest

from plymill.workers.engine import compiling, uci
from plymill.workers.engine.uci import Engine
from tests.conftest import SAMPLE
from tests.harness.dumps import globbed
from tests.passes.shards import classics, rows_digest

pytestmark = pytest.mark.skipif(not compiling.is_debian(), reason="it builds Debian's source")


@pytest.fixture(scope="module")
def installed(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("engines")
    return json.loads(cli("engine", "install", "--dir", folder, "--json").stdout)["path"]


def test_the_built_engine_is_the_default_and_needs_no_advice(cli, installed, tmp_path):
    folder = Path(installed).parent
    assert list(folder.iterdir()) == [Path(installed)]
    here = {"PLYMILL_ENGINE_DIR": str(folder)}
    cli("grade", SAMPLE, "--lake", tmp_path, "--preset", "bulk", "--limit", 1, env=here)
    [(analysis,)] = globbed(tmp_path, "games", "analysis")
    assert analysis.startswith("stockfish-17.1-bulk-")
    assert "engine install" not in cli("doctor", env=here).stdout


@pytest.mark.parametrize(
    ("preset", "games", "rows"), [("bulk", 14, "8e93bad80e52"), ("fine", 2, "420a09401896")]
)
@pytest.mark.parametrize("queued", [True, False], ids=["queued", "one by one"])
def test_the_presets_give_the_rows_that_they_gave_when_they_were_named(
    installed, monkeypatch, preset, games, rows, queued
):
    """If this fails, the search has changed: it needs a new tag and new presets."""
    if not queued:
        monkeypatch.setattr(uci, "_QUEUES_COMMANDS", ())
    with Engine(installed) as engine:
        assert rows_digest(engine, preset, classics(games)) == rows
