"""A lake can name a kind of layer that the registry lacks."""

import pytest

import plymill
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.records import Layer
from plymill.schemas.tables import LAYER_GAMES, conform
from tests.harness.dumps import dump
from tests.harness.inline import grade_embedded


def test_a_layer_of_an_unknown_kind_is_named_with_the_cure(tmp_path):
    grade_embedded(dump(tmp_path / "games.pgn", [1]), tmp_path / "lake")
    lake = Lake.open(tmp_path / "lake")
    [part] = lake.state.parts()
    layer = Layer("0123456789abcdef", "lengths", {"analysis": "embedded", "version": 1})
    change = Change(layers=[layer])
    change.add(
        "layer_games",
        conform(lake.read(part.games), LAYER_GAMES, layer=layer.key),
        analysis="embedded",
        month=part.games.month,
        part=part.id,
        scope=layer.key,
    )
    lake.commit(lambda _: change)
    for use in (plymill.connect, lambda lake: plymill.grade(None, lake, positions=True, jobs=1)):
        with pytest.raises(plymill.PlymillError, match=r"kind 'lengths'.*Upgrade plymill"):
            use(tmp_path / "lake")
