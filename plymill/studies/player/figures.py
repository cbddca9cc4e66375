"""Every table of `plymill player`: one player's figures, each beside that of their peers."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from plymill.pipeline.pgn.phases import PHASES
from plymill.pipeline.query.rating_pools import POOL_SQL
from plymill.pipeline.query.weights import with_sources
from plymill.schemas.layers import CAUSES_LAYER
from plymill.statistics.bands import ALL, SPEEDS
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure, Table
from plymill.statistics.jackknife import MIN_PLAYERS, Interval, Replicates, Sums, pooled
from plymill.studies.player import measures, peers
from plymill.studies.player.coverage import Coverage, Player, coverage_of, find_player
from plymill.studies.player.differences import (
    Difference,
    against_other_levels,
    named_among,
    with_examples,
)
from plymill.studies.player.lists import costliest_moves, examples_of, extreme_games
from plymill.studies.player.measures import Measure
from plymill.studies.player.tables import BY_ERROR, OTHER_GAMES, TABLES, TREND, PlayerTable
from plymill.studies.selection.study import Study

PEERS = "peers"

_SQL = "studies/player/sql"
# The peers' sides in a band: so many for each of the player's games there, within these limits.
_PEER_SAMPLE = {"per_game": 40, "fewest": 250, "most": 1_000}
_OPENINGS_PER_COLOR = 4
_LEAST_GAMES_OF_OPENING = 3
# The share of a site's losses whose ending must be known before its losses on time are counted.
_LEAST_KNOWN_ENDINGS = 0.95
_ORDER = (ALL, "white", "black", *SPEEDS, *PHASES)

Place = tuple[str, str]  # a subset and a level


@dataclass(frozen=True)
class Comparability:
    """What limits the comparison of these games with the peers'."""

    has_embedded_evals: bool  # whose scale changes over the years
    is_self_selected: bool  # they are here because somebody asked a site to analyse them
    has_few_opponents: bool  # so intervals are clustered by game

    def conditions(self, measure: Measure) -> list[str]:
        """Name the columns of sql/sides.sql that the peers' mean is adjusted for."""
        if measure is measures.RATING:
            return []
        is_result = measure.name == measures.SCORE.name or measure.topic == measures.RESULTS
        return ["expected_score", *(["outcome"] if self.is_self_selected and not is_result else [])]

    def can_name(self, measure: Measure) -> bool:
        is_chosen = self.is_self_selected and measure.topic == measures.RESULTS
        return bool(measure.claim) and not (is_chosen or self.has_few_opponents)


@dataclass(frozen=True)
class PlayerFigures:
    player: Player
    coverage: Coverage
    comparability: Comparability
    tables: dict[str, Table]
    tested: list[Difference]
    named: list[Difference]
    games: pa.Table
    moves: pa.Table
    to_work_on: list[Figure]  # the player's means that `examples` has moves for
    examples: pa.Table

    @property
    def has_changing_evals(self) -> bool:
        """Tell whether the games span years over which a site may have changed its engine."""
        is_of_a_site = self.comparability.has_embedded_evals and not self.player.is_over_the_board
        return is_of_a_site and self.coverage.years > 1


def figures_of(study: Study, name: str) -> PlayerFigures:
    """Compute every table for the player of this name."""
    estimator, workspace = study.estimator, study.estimator.whole
    has_embedded_evals = not study.provenance.engine
    causes = study.scope.snapshot.current_layers[study.provenance.analysis].get(CAUSES_LAYER.name)
    estimator.use(
        _SQL,
        name=name,
        causes_layer=causes.key if causes else "",
        pool=POOL_SQL,
        by_year=has_embedded_evals,
        band_width=peers.BAND_WIDTH,
        reach=peers.REACH,
        no_band=peers.NO_BAND,
        sample=_PEER_SAMPLE,
        winning=measures.WINNING_PERCENT,
        lost=measures.LOST_PERCENT,
        known_endings=_LEAST_KNOWN_ENDINGS,
        least_games=_LEAST_GAMES_OF_OPENING,
        per_color=_OPENINGS_PER_COLOR,
    )
    player = find_player(workspace, name)
    comparability = Comparability(
        has_embedded_evals,
        is_self_selected=(has_embedded_evals or _needs_evals(study))
        and not player.is_over_the_board,
        has_few_opponents=player.opponent_groups < MIN_PLAYERS,
    )
    kinds = measures.KINDS_OF_ERROR if player.has_causes else ()
    wanted = [table for table in TABLES if kinds or table is not BY_ERROR]
    estimator.use(
        _SQL,
        player=player,
        by_game=comparability.has_few_opponents,
        kinds=kinds,
        measures=list({each.key: each for table in wanted for each in table.measures}.values()),
    )
    coverage = coverage_of(workspace)
    # The peers of a period are those of the player's rating then, and so have no period themselves.
    trend = replace(TREND, level=f"if(is_own, {coverage.period_sql}, '{ALL}')")
    comparer, tables = _Comparer(estimator, comparability), {}
    for table in TABLES:
        figures = comparer.figures(trend if table is TREND else table) if table in wanted else []
        tables[table.name] = estimator.table(table.name, figures)
    named = named_among(comparer.tested)
    to_work_on = with_examples(named, tables[BY_ERROR.name])
    return PlayerFigures(
        player,
        coverage,
        comparability,
        tables,
        comparer.tested,
        named,
        extreme_games(workspace),
        costliest_moves(workspace),
        to_work_on,
        examples_of(workspace, to_work_on),
    )


def _needs_evals(study: Study) -> bool:
    """Tell whether a run, or one that it chose from, took only games that came with evals."""
    snapshot = study.scope.snapshot
    runs = with_sources(snapshot.runs, snapshot.lake.state.known_runs)
    return any(run.selection.filters.has_evals for run in runs)


@dataclass
class _Comparer:
    """Makes the figures of tables, and collects the differences that it tests on the way."""

    estimator: Estimator
    comparability: Comparability
    tested: list[Difference] = field(default_factory=list)

    def figures(self, table: PlayerTable) -> list[Figure]:
        keys = ["measure", "is_own", "subset", "level", "rating_scale", "band"]
        conditions = self.comparability.conditions(measures.SKILL)
        sums = self.estimator.sums("measure_terms", keys, table=table, conditions=conditions)
        strata = defaultdict[tuple[str, bool], dict[Place, dict[peers.Stratum, Sums]]](dict)
        for (name, is_own, subset, level, scale, band), of_sides in sums.by_key.items():
            strata[name, is_own].setdefault((subset, level), {})[scale, band] = _of_rows(of_sides)
        figures = (
            figure
            for each in table.measures
            for figure in self._of_measure(
                table, each, strata[each.key, True], strata[each.key, False]
            )
            if figure.level != OTHER_GAMES
        )
        return sorted(figures, key=lambda f: (_in_order(f.subset), _in_order(f.level)))

    def _of_measure(
        self,
        table: PlayerTable,
        measure: Measure,
        own: dict[Place, dict[peers.Stratum, Sums]],
        others: dict[Place, dict[peers.Stratum, Sums]],
    ) -> Iterator[Figure]:
        """Yield the player's mean at each place, and then any peers' mean and the difference."""
        conditions, contrasts = self.comparability.conditions(measure), {}
        for (subset, level), strata in own.items():
            its_peers = others.get((subset, level)) or others.get((subset, ALL), {})
            if found := peers.contrast(strata, its_peers, conditions, _limits(measure)):
                contrasts[subset, level] = found
        for place, strata in own.items():
            sums = pooled(strata.values())
            rows = Figure(measure.unit, sums.n, place[0], table.split, place[1])
            mean = rows.of("mean", measure.name, _mean(measure, sums, sums.mean("value")))
            yield mean
            if not (found := contrasts.get(place)):
                continue
            peer_mean = replace(rows, n=found.peers.n).of(
                "peer_mean", measure.name, _mean(measure, found.peers, found.peer_mean)
            )
            tested = found.gap.tested() if found.peers.is_enough else None
            most = measure.most or math.inf
            estimate = tested[0].within(-most, most) if tested else Interval()
            gap = replace(rows, n=found.player.n).of(
                "mean_difference", measure.name, estimate, PEERS
            )
            yield from (peer_mean, gap)
            if tested and self.comparability.can_name(measure) and rows.level != OTHER_GAMES:
                games = int(found.player.rows_by_group.sum())
                difference = Difference(table.name, measure, mean, peer_mean, gap, games, tested[1])
                self._add(difference, found, [c for c in contrasts.values() if c is not found])

    def _add(
        self, difference: Difference, level: peers.Contrast, other_levels: list[peers.Contrast]
    ) -> None:
        """Count a difference as tested. A level must also differ from the player's other levels."""
        if difference.own.split == ALL:
            self.tested.append(difference)
        elif beyond := against_other_levels(level, other_levels, difference.measure):
            p_value = max(difference.p_value, beyond[0])
            self.tested.append(replace(difference, p_value=p_value, gap_elsewhere=beyond[1]))


def _of_rows(of_sides: Sums) -> Sums:
    """Make sums over sides of games count the measure's own rows, which may be moves."""
    counts = {"n": of_sides["size"], "rows": np.round(of_sides["unweighted_size"])}
    return Sums({**of_sides.terms, **counts}, of_sides.rows_by_group)


def _limits(measure: Measure) -> tuple[float, float]:
    is_positive = measure.most or measure in measures.LOSSES
    return 0 if is_positive else -math.inf, measure.most or math.inf


def _mean(measure: Measure, sums: Sums, replicates: Replicates) -> Interval:
    return peers.mean_of(sums, replicates, most=measure.most).within(*_limits(measure))


def _in_order(name: str) -> tuple[int, str]:
    return _ORDER.index(name) if name in _ORDER else len(_ORDER), name
