"""`plymill tune`: fitting the presets' model, and testing it on games held out."""

import functools
import logging
import math
import tempfile
from collections.abc import Sequence
from pathlib import Path

import msgspec
import pyarrow as pa
from msgspec.structs import replace

from plymill.api.fidelity import fidelity
from plymill.api.keywords import read_options, takes
from plymill.api.tuning_sources import games_of_dumps, games_of_lake
from plymill.base.cores import core_count
from plymill.base.errors import UsageError
from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.analysis import Analysis
from plymill.schemas.tables import GAMES, PLIES, conform
from plymill.schemas.training_options import TuneOptions
from plymill.workers.engine.discovery import FoundEngine, find_engine
from plymill.workers.engine.uci import Engine
from plymill.workers.model.modelfile import ModelFile, shipped_model
from plymill.workers.passes.evaluate import evaluate_games
from plymill.workers.passes.plans import Adaptive
from plymill.workers.passes.presets import BUDGETS, Search
from plymill.workers.tuning.calibration import error_unit
from plymill.workers.tuning.examples import SearchedGame, Shard, search_examples
from plymill.workers.tuning.games import TuningGames, in_turn
from plymill.workers.tuning.searching import search_shards
from plymill.workers.tuning.training import train

# The share of the recent games that each budget searches, largest first. The larger budgets are
# slow, and learn much from the smaller ones.
_SHARES = {"standard": 0.04, "fine": 0.15, "bulk": 1.0}
# The presets that are tested, with the most held-out shards for each.
_TESTED = {"bulk": None, "fine": 8}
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
    shipped: float | None
    """Its value with the shipped model."""
    model: float | None
    """Its value with the new model."""
    difference: float | None
    """`model` minus `shipped`."""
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


@takes(TuneOptions)
def tune(
    dumps: Sequence[str], lake: str | None, **keywords: object
) -> tuple[ModelFile, TuningSummary]:
    """Fit a model to the deep evals of dumps or of a lake, as `plymill tune` does."""
    options = read_options(TuneOptions, keywords)
    reference, limit, seed = options.reference, options.limit, options.seed
    if bool(dumps) == bool(reference) or (reference and not lake):
        raise UsageError(
            "Name either a DUMP whose games have evals, or a deep analysis with --reference and "
            "--lake."
        )
    tuner = _Tuner(find_engine(options.execution.engine), options.execution.jobs or core_count())
    with tempfile.TemporaryDirectory(prefix="plymill-") as scratch:
        games = TuningGames(seed)
        if lake and reference:
            games.add(*games_of_lake(lake, reference, limit, seed))
        for dump in (*dumps, *options.older):
            games.add(*games_of_dumps(dump, Path(scratch, "read"), limit), older=dump not in dumps)
        games.check()
        model = tuner.fit(games, seed, afresh=options.afresh)
        log.info("Testing on %d games that were held out.", games.held_out_count)
        gains = tuner.test(model, in_turn(games.held_out), Path(scratch, "tested"))
    counts = (games.fitted_count, games.held_out_count)
    return model, TuningSummary(str(model.engine), games.origin, *counts, gains)


class _Tuner:
    def __init__(self, engine: FoundEngine, jobs: int) -> None:
        self.engine, self._jobs = engine, jobs

    def fit(self, games: TuningGames, seed: int, *, afresh: bool) -> ModelFile:
        """Fit a model to searches that the shipped model has steered."""
        shards, done = in_turn(games.fitted), 0
        recent = sum(not shard.older for shard in shards)
        searched: list[SearchedGame] = []
        for preset, share in _SHARES.items():
            end = len(shards) if share == 1 else math.ceil(share * recent)
            searched += self._examples(shards[done:end], preset)
            done = end
        log.info("Fitting.")
        budgets = [1 + len(plan.passes) for plan in BUDGETS.values()]
        network = train(searched, budgets, shipped_model().network, seed, afresh=afresh)
        unit = error_unit(network, self._plan("bulk"), [g for g in searched if not g.older])
        origin = (self.engine.identity, games.origin, games.fitted_count)
        return ModelFile("plymill-model-2", *origin, replace(network, error_unit=unit))

    def test(self, model: ModelFile, held_out: Sequence[Shard], lake: Path) -> tuple[Gain, ...]:
        """Compare the model with the shipped one, through `plymill fidelity`."""
        change = Change()
        _add(change, "reference", held_out)
        for preset, most in _TESTED.items():
            for name, each in (("shipped", None), ("model", model)):
                search = Search(preset, model=each)
                _add(change, f"{preset}-{name}", self._evaluated(held_out[:most], search))
        Lake.open(lake, create=True).commit(lambda _: change)
        gains = []
        for preset in _TESTED:
            names = (f"{preset}-shipped", f"{preset}-model")
            rows = fidelity(lake, names, reference="reference", baseline=names[0]).table.to_pylist()
            old, new = ({r["measure"]: r for r in rows if r["analysis"] == n} for n in names)
            for name in _MEASURES:
                gap = (new[name][f"difference{end}"] for end in ("", "_low", "_high"))
                gains.append(Gain(preset, name, old[name]["value"], new[name]["value"], *gap))
        return tuple(gains)

    def _plan(self, preset: str) -> Adaptive:
        plan = Search(preset).plan(self.engine.identity)
        assert isinstance(plan, Adaptive)
        return plan

    def _examples(self, shards: Sequence[Shard], preset: str) -> list[SearchedGame]:
        if not shards:
            return []
        log.info("Searching %d games at %s.", sum(len(shard.games) for shard in shards), preset)
        search = functools.partial(
            search_examples, identity=self.engine.identity, plan=self._plan(preset)
        )
        found = search_shards(search, shards, self.engine.path, self._jobs)
        return [game for of_shard in found for game in of_shard]

    def _evaluated(self, shards: Sequence[Shard], search: Search) -> list[Shard]:
        analysis = search.analysis(self.engine.identity)

        def evaluate(engine: Engine, shard: Shard) -> Shard:
            evaluated = evaluate_games(engine, analysis, shard.games, shard.plies)
            return Shard(evaluated.games, evaluated.plies)

        return search_shards(evaluate, shards, self.engine.path, self._jobs)


def _add(change: Change, analysis: str, shards: Sequence[Shard]) -> None:
    change.analyses.append(Analysis(analysis, None, {}))
    part = new_name()
    for table, schema in (("games", GAMES), ("plies", PLIES)):
        rows = pa.concat_tables(getattr(shard, table) for shard in shards)
        rows = conform(rows, schema, analysis=analysis)
        change.add(table, rows, analysis=analysis, month="all", part=part)
