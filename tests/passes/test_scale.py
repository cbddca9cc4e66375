"""Engines with different centipawn scales give comparable evals."""

import numpy as np
import pytest
from msgspec.structs import replace

from plymill.schemas.analysis import Analysis
from plymill.workers.engine.identity import identify
from plymill.workers.engine.install import STOCKFISH
from plymill.workers.engine.search import MATE, Limit
from plymill.workers.engine.uci import Engine, EngineCrashed
from plymill.workers.model.scale import Scale, landmarks_of, yardstick
from plymill.workers.passes.evaluate import evaluate_games
from plymill.workers.passes.plans import Ladder, settings_of
from plymill.workers.passes.presets import PRESETS, Search
from tests.harness.scripted_engine import canned_engine, faulty_engine, stretched_engine
from tests.passes.shards import classics, game, shard


def test_scores_are_matched_by_rank_and_mates_stay():
    landmarks = yardstick().landmarks
    # Twice as large in level positions, and larger by a constant beyond those.
    scale = Scale(tuple(cp + min(cp, landmarks[2]) for cp in landmarks))
    given = np.array([0, 20, -2 * landmarks[1], 5000 + landmarks[2], MATE - 3, 2 - MATE])
    assert scale.convert(given).tolist() == [0, 10, -landmarks[1], 5000, MATE - 3, 2 - MATE]


def test_only_another_engine_than_the_usual_one_is_converted():
    other = replace(STOCKFISH, probe="0")
    for preset in PRESETS:
        assert "scale" not in Search(preset).analysis(STOCKFISH).settings
        assert Search(preset).analysis(other).settings["scale"] == "stockfish-17.1"
    assert "scale" not in Search(depth=12).analysis(other).settings


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["bulk", "deep"])
def test_an_engine_with_doubled_centipawns_gives_the_same_evals(tmp_path, stockfish, preset):
    def rows(path):
        with Engine(path) as engine:
            identity = identify(engine)
            plan = Search(preset).plan(identity)
            if isinstance(plan, Ladder):
                plan = replace(plan, scan=Limit(depth=6), rungs=())
            analysis = Analysis.of_engine(identity, preset, settings_of(plan))
            plies = evaluate_games(engine, analysis, *shard(*classics(2))).plies
        return (np.nan_to_num(plies[name].to_numpy()) for name in ("eval_cp", "raw_cp"))

    (evals, raw), (doubled_evals, doubled_raw) = map(
        rows, (stockfish, stretched_engine(tmp_path, stockfish, 2))
    )
    undecided = (abs(raw) < 450) & (raw != 0) & (evals != 0)
    assert np.median(doubled_raw[undecided] / raw[undecided]) == pytest.approx(2, abs=0.1)
    assert np.median(doubled_evals[undecided] / evals[undecided]) == pytest.approx(1, abs=0.05)


def test_an_engine_that_gives_every_position_one_score_still_has_a_scale(tmp_path):
    answer = ["info depth 1 score cp 0 nodes 1 pv e2e4", "bestmove e2e4"]
    with Engine(canned_engine(tmp_path, answer)) as engine:
        scale = Scale(landmarks_of(engine, yardstick().fens[:16]))
    assert scale.convert(np.array([0.0, 90_000.0])).tolist() == [0, MATE // 2]


@pytest.mark.slow
def test_a_crash_while_the_scale_is_measured_rejects_no_game(tmp_path, stockfish, monkeypatch):
    monkeypatch.setattr("plymill.workers.model.scale._measured", {})
    with Engine(
        faulty_engine(tmp_path, stockfish, on=yardstick().fens[0], fault="crash")
    ) as faulty:
        analysis = Search("bulk").analysis(identify(faulty))
        with pytest.raises(EngineCrashed, match="centipawn scale"):
            evaluate_games(faulty, analysis, *shard(game("short", "e4")))
