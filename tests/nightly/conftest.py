import pytest

from plymill.launch.execution import Execution
from plymill.nightly.config import read_config
from plymill.nightly.night import run_night
from tests.harness.inline import InlineExecutor


@pytest.fixture
def in_process(tmp_path, monkeypatch):
    monkeypatch.setattr(
        Execution, "executor", lambda *_: lambda d: InlineExecutor(d, lambda *_: None)
    )

    def run(text, **flags):
        (tmp_path / "nightly.toml").write_text(f'lake = "lake"\nmetrics = "night.prom"\n{text}')
        return run_night(read_config(tmp_path / "nightly.toml", flags), lambda _: None)

    return run
