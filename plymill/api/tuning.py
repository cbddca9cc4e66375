"""`plymill tune`: fitting a model for `bulk` and `fine`, and testing it on games held out."""

import functools
import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

import msgspec
import pyarrow as pa

from plymill.api.fidelity import fidelity
from plymill.api.tuning_sources import games_of_dumps, games_of_lake
from plymill.base.cores import core_count
from plymill.base.errors import UsageError
from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.analysis import Analysis
from plymill.schemas.tables import GAMES, PLIES, conform
from plymill.workers.engine.discovery import FoundEngine, find_engine
from plymill.workers.engine.uci import Engine
from plymill.workers.model.modelfile import ModelFile
from plymill.workers.passes.evaluate import evaluate_games
from plymill.workers.passes.plans import Adaptive, settings_of
from plymill.workers.passes.presets import ADAPTIVE_PRESETS
from plymill.workers.tuning.calibration import error_unit
from plymill.workers.tuning.examples import SearchedGame, Shard, search_examples
from plymill.workers.tuning.games import TuningGames
from plymill.workers.tuning.searching import search_shards
from plymill.workers.tuning.training import train

# The most shards that each preset searches. The first round's model only has to steer the second
# round's searches, and `fine` is slow and learns much from `bulk`.
_ROUNDS = ({"bulk": 20, "fine": 2}, {"bulk": None, "fine": 25})
_MEASURES = (
    *("accuracy_error", "accuracy_bias", "acpl_error", "acpl_bias", "move_loss_error"),
    *("blunder_f1", "inaccuracy_f1", "nodes_per_ply"),
)

log = logging.getLogger(__name__)


class Gain(msgspec.Struct, frozen=True):
    """One measure of `plymill fidelity`, on the games that were held out."""

    preset: str
    """`bulk` or `fine`."""
    measure: str
    """The name of the [measure](statistics.md#fidelity)."""
    hand_written: float | None
    """Its value with the fixed rules, which an engine without a model uses."""
    model: float | None
    """Its value with the new model."""
    difference: float | None
    """`model` minus `hand_written`."""
    difference_low: float | None
    """The lower end of the difference's 95% interval."""
    difference_high: float | None
    """The upper end of that interval."""


class TuningSummary(msgspec.Struct, frozen=True):
    """The model that `tune` fitted, and what it gains."""

    engine: str
    """The engine that the model is for."""
    reference: str
    """Where the evals that it learned from came from."""
    fitted_games: int
    """Games that it learned from."""
    held_out_games: int
    """Games that were kept out of the fit, to test it."""
    gains: tuple[Gain, ...]
    """The results on the held-out games."""


def tune(
    dumps: Sequence[str],
    *,
    older: Sequence[str],
    lake: str | None,
    reference: str | None,
    limit: int,
    seed: int,
    engine: str | None,
    jobs: int | None,
) -> tuple[ModelFile, TuningSummary]:
    """The arguments are the command's flags."""
    if bool(dumps) == bool(reference) or (reference and not lake):
        raise UsageError(
            "Name either a DUMP whose games have evals, or a deep analysis with --reference and "
            "--lake."
        )
    tuner = _Tuner(find_engine(engine), jobs or core_count())
    with tempfile.TemporaryDirectory(prefix="plymill-") as scratch:
        games = TuningGames(seed)
        if lake and reference:
            games.add(*games_of_lake(lake, reference, limit, seed))
        for dump in (*dumps, *older):
            games.add(*games_of_dumps(dump, Path(scratch, "read"), limit), older=dump not in dumps)
        games.check()
        model = tuner.fit(games, seed)
        log.info("Testing on %d games that were held out.", games.held_out_count)
        gains = tuner.test(model, games.held_out, Path(scratch, "tested"))
    counts = (games.fitted_count, games.held_out_count)
    return model, TuningSummary(str(model.engine), games.origin, *counts, gains)


class _Tuner:
    def __init__(self, engine: FoundEngine, jobs: int) -> None:
        self.engine, self._jobs = engine, jobs

    def fit(self, games: TuningGames, seed: int) -> ModelFile:
        """In two rounds, so that the model learns from searches that a model has steered."""
        model = None
        for limits in _ROUNDS:
            searched = {
                preset: self._examples(games.some(most), preset, model)
                for preset, most in limits.items()
            }
            log.info("Fitting.")
            weights = train(list(searched.values()), seed)
            units = {preset: error_unit(weights, preset, searched[preset]) for preset in searched}
            origin = (self.engine.identity, games.origin, games.fitted_count)
            model = ModelFile("plymill-model-1", *origin, units, weights)
        assert model
        return model

    def test(self, model: ModelFile, held_out: Sequence[Shard], lake: Path) -> tuple[Gain, ...]:
        """Through `plymill fidelity`, on a lake of these games under each analysis."""
        change = Change()
        _add(change, "reference", held_out)
        for preset in ADAPTIVE_PRESETS:
            _add(change, f"{preset}-hand", self._evaluated(held_out, _plan(preset, None)))
            _add(change, f"{preset}-model", self._evaluated(held_out, _plan(preset, model)))
        Lake.open(lake, create=True).commit(lambda _: change)
        gains = []
        for preset in ADAPTIVE_PRESETS:
            names = (f"{preset}-hand", f"{preset}-model")
            rows = fidelity(lake, names, reference="reference", baseline=names[0]).table.to_pylist()
            hand, learned = ({r["measure"]: r for r in rows if r["analysis"] == n} for n in names)
            for name in _MEASURES:
                gap = (learned[name][f"difference{end}"] for end in ("", "_low", "_high"))
                gains.append(Gain(preset, name, hand[name]["value"], learned[name]["value"], *gap))
        return tuple(gains)

    def _examples(
        self, shards: Sequence[Shard], preset: str, model: ModelFile | None
    ) -> list[SearchedGame]:
        log.info("Searching %d games at %s.", sum(len(shard.games) for shard in shards), preset)
        search = functools.partial(
            search_examples, identity=self.engine.identity, plan=_plan(preset, model)
        )
        found = search_shards(search, shards, self.engine.path, self._jobs)
        return [game for of_shard in found for game in of_shard]

    def _evaluated(self, shards: Sequence[Shard], plan: Adaptive) -> list[Shard]:
        analysis = Analysis.of_engine(self.engine.identity, "test", settings_of(plan))

        def evaluate(engine: Engine, shard: Shard) -> Shard:
            evaluated = evaluate_games(engine, analysis, shard.games, shard.plies)
            return Shard(evaluated.games, evaluated.plies)

        return search_shards(evaluate, shards, self.engine.path, self._jobs)


def _plan(preset: str, model: ModelFile | None) -> Adaptive:
    network = model.network_for(model.engine, preset) if model else None
    return msgspec.structs.replace(ADAPTIVE_PRESETS[preset], model=network)


def _add(change: Change, analysis: str, shards: Sequence[Shard]) -> None:
    change.analyses.append(Analysis(analysis, None, {}))
    part = new_name()
    for table, schema in (("games", GAMES), ("plies", PLIES)):
        rows = pa.concat_tables(getattr(shard, table) for shard in shards)
        rows = conform(rows, schema, analysis=analysis)
        change.add(table, rows, analysis=analysis, month="all", part=part)
