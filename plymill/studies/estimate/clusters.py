"""What the intervals of an estimate treat as a sample: players, games or the user's own unit."""

from dataclasses import replace

import numpy as np

from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.statistics.jackknife import GROUPS, MIN_PLAYERS, Sums, pooled
from plymill.studies.estimate.means import Means, level_sums, means_of, refuse_beyond_limit
from plymill.studies.estimate.options import BY_GAME, BY_PLAYER
from plymill.studies.estimate.rows import Rows
from plymill.studies.estimate.source import SQL

# A row is in one such cluster, and not in two as with players, so fewer of them give an interval.
# A title match can be as short as 11 games.
MIN_CLUSTERS = 10
_FIRST_ROWS = 20_000  # whose levels are counted before all rows are read
# Every row is summed three times. Where this many moves of a side share their level and stratum,
# it is faster to sum those first.
_ROWS_ALIKE_TO_MERGE = 4


def clustered_means(estimator: Estimator, rows: Rows) -> Means:
    """Compute the figures. `estimator` has some or all of the samples that `rows` was made with.

    Without --cluster, a figure that has too few players for an interval is clustered by game.
    """
    [first] = estimator.whole.ask("first_rows", rows=_FIRST_ROWS).to_pylist()
    refuse_beyond_limit(first["levels"])
    summed_rows = "merged_rows" if first["rows_alike"] >= _ROWS_ALIKE_TO_MERGE else "single_rows"
    estimator.use(SQL, summed_rows=summed_rows, usual_x=first["usual_x"])
    chosen = rows.options.cluster
    if chosen and chosen != BY_PLAYER:
        return _by_one_unit(estimator, rows, chosen)
    by_player = _by_player(estimator, rows)
    if chosen or by_player.never_varies or not any(map(_may_gain, by_player.table.figures)):
        return by_player
    return _filled(by_player, _by_one_unit(estimator, rows, BY_GAME))


def _by_one_unit(estimator: Estimator, rows: Rows, cluster: str) -> Means:
    """Give each cluster a group of its own if there are few, and else hash them into groups."""
    names = sorted(estimator.whole.ask("cluster_names")["name"].to_pylist())
    estimator.use(SQL, cluster=cluster, few_clusters=names if len(names) <= GROUPS else [])
    return means_of(estimator.with_min_groups(MIN_CLUSTERS), rows, cluster)


def _by_player(estimator: Estimator, rows: Rows) -> Means:
    """Cluster by both players of a game, but by the opponent where a figure is about one player."""
    whole = estimator.whole
    if rows.options.study.filters.players:
        # Players who are named are not a sample, however many they are.
        named = whole.ask("named_players")["player"].to_pylist()
        estimator.use(SQL, cluster=BY_PLAYER, subjects=named)
        return means_of(estimator, rows, BY_PLAYER)
    estimator.use(SQL, cluster=BY_PLAYER, subjects=[])
    plain = means_of(estimator, rows, BY_PLAYER)
    sums = level_sums(estimator, rows).samples.whole
    candidates = [key for key in sums if _may_be_one_player(sums[key])]
    if not candidates:
        return plain
    subjects = whole.ask("subjects", candidates=candidates)["player"].to_pylist()
    if not subjects:
        return plain
    estimator.use(SQL, subjects=subjects)
    means = replace(means_of(estimator, rows, BY_PLAYER), has_subjects=True)
    if _may_be_one_player(pooled(sums.values())):
        return means
    # Over all levels, the players are still a sample.
    return means.with_figures([plain.overall], plain.clusters)


def _may_be_one_player(sums: Sums) -> bool:
    """Whether the rows are those of one group of players, with enough opponents for an interval."""
    groups_in_games = np.count_nonzero(sums["rows"][1 : 1 + GROUPS] < sums.n)
    return bool(np.count_nonzero(sums.rows_by_group) == 1 and groups_in_games >= MIN_PLAYERS)


def _may_gain(figure: Figure) -> bool:
    """Whether the figure lacks an interval that its games might give, at the cost of a new pass."""
    return figure.low is None and figure.n >= MIN_CLUSTERS


def _filled(by_player: Means, by_game: Means) -> Means:
    lacking = by_game.clusters.keys() - by_player.clusters.keys()
    figures = [figure for figure in by_game.table.figures if figure.key in lacking]
    return by_player.with_figures(figures, by_game.clusters)
