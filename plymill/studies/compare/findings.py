"""The main findings as sentences. Each claims only what its interval supports."""

import math
from collections.abc import Iterator

from plymill.base.plaintext import counted
from plymill.statistics.bands import ALL
from plymill.statistics.figures import UNTYPICAL_RESULTS, Figure
from plymill.studies.compare import rating_findings
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.folding import hidden_metrics
from plymill.studies.render.finding import (
    Finding,
    capitalised,
)
from plymill.studies.render.numbers import (
    CHANGE,
    CORRELATION,
    COUNT,
    PERCENT,
    POINTS,
    SCORE,
    WHAT_A_FIGURE_NEEDS,
    direction,
    level,
    size,
)

_TIME_TROUBLE_SECONDS = 30


def comparison_findings(comparison: Comparison) -> list[Finding]:
    whose_play = {
        "whose play the metrics measure": rating_findings.own_share,
        "how often they pick the stronger player": rating_findings.stronger_side,
    }
    is_withheld = comparison.tables["whose_play"].where(subset=ALL, note=UNTYPICAL_RESULTS)
    topics = {
        "how well the metrics track rating": rating_findings.tracking,
        "how often favourites win": rating_findings.favourites,
        **({} if is_withheld else whose_play),
        "what several games of a player add": rating_findings.accumulation,
        "how many games a reliable score needs": rating_findings.reliability,
        "how closely the metrics agree": agreement,
        "who played better": rating_findings.winners,
        "where the metrics disagree": _disagreement,
        "equal losses in unequal positions": _equal_losses,
        "errors by phase": _phases,
        "errors in time trouble": _clock,
    }
    found = {topic: find(comparison) for topic, find in topics.items()}
    findings = [finding for finding in found.values() if finding]
    if not findings:
        sides = comparison.sides
        has = f"{counted(sides.player_games, 'player-game')} of {counted(sides.players, 'player')}"
        return [
            Finding(
                "There is too little data to compare the metrics.",
                f"{WHAT_A_FIGURE_NEEDS} This selection has {has}.",
            )
        ]
    findings += rating_findings.on_skill(comparison)
    findings += _sites(comparison)
    findings += _equal_metrics(comparison)
    if missing := [topic for topic, finding in found.items() if not finding]:
        clocks = "" if comparison.tables["errors_by_clock"].figures else " No move has a clock."
        evidence = f"These are: {'; '.join(missing)}. {WHAT_A_FIGURE_NEEDS}{clocks}"
        findings.append(Finding("There is too little data for some questions.", evidence))
    return findings


def agreement(comparison: Comparison) -> Finding | None:
    chosen = comparison.chosen_metric
    rho = comparison.tables["correlations"].known(
        statistic="spearman", metric=chosen.column, versus="acpl"
    )
    if not rho or rho.value is None:
        return None
    strength = round(abs(rho.value), CORRELATION.decimals)  # as the reader sees it
    degree = "closely" if strength >= 0.9 else "broadly" if strength >= 0.6 else "little"
    evidence = f"Their rank correlation is {CORRELATION.prose(rho)}, over {size(rho)}."
    if ends := _spread_at_median(comparison):
        (low, high), style = ends, chosen.style(SCORE)
        evidence += (
            f" At a typical ACPL of {level(low)}, the middle 80% of {chosen.label} runs from "
            f"{style.prose(low)} to {style.prose(high)}, over {size(low)}."
        )
    return Finding(
        f"ACPL and {chosen.label} agree {degree} on how well a game was played.",
        evidence,
        (("the correlation", rho, CORRELATION),),
    )


def _spread_at_median(comparison: Comparison) -> tuple[Figure, Figure] | None:
    """The chosen metric's 10th and 90th percentiles in the band of ACPL that holds its median."""
    spread, chosen = comparison.tables["spread"], comparison.chosen_metric.column
    median = comparison.tables["distributions"].known(statistic="median", metric="acpl", split=ALL)
    if not median or median.value is None:
        return None
    for low in spread.where(statistic="p10", metric=chosen, note=None):
        # The last band has no upper end, so it does not stand for one ACPL.
        if low.level_high and (low.level_low or 0) <= median.value < low.level_high:
            high = spread.known(statistic="p90", metric=chosen, level=low.level)
            return (low, high) if high else None
    return None


def _sites(comparison: Comparison) -> Iterator[Finding]:
    table, chosen = comparison.tables["site_accuracy"], comparison.chosen_metric
    for r in table.where(statistic="pearson", metric=chosen.column, note=None):
        own = {"metric": chosen.column, "subset": r.subset}
        gap, distance = (
            table.known(statistic=f"mean_{x}", **own) for x in ("difference", "distance")
        )
        evidence = f"Pearson's r is {CORRELATION.prose(r)}, over {size(r)}."
        if gap and distance:
            evidence += (
                f" Ours minus theirs is {CHANGE.prose(gap)} points on average, and the two are "
                f"{SCORE.prose(distance)} apart."
            )
        claim = (
            f"{r.subset}'s own accuracy correlates with {chosen.label} at {CORRELATION.value(r)}."
        )
        yield Finding(capitalised(claim), evidence, (("the correlation", r, CORRELATION),))


def _equal_metrics(comparison: Comparison) -> Iterator[Finding]:
    for hidden, shown in hidden_metrics(comparison).items():
        yield Finding(
            f"On these games, {hidden.label} gives the same scores as {shown.label}.",
            f"So the tables and charts show only {shown.label}. CSV and JSON have both.",
        )


def known_ends(figures: list[Figure]) -> tuple[Figure, Figure] | None:
    """The first and the last level that have enough data."""
    known = [figure for figure in figures if not figure.note]
    return (known[0], known[-1]) if len(known) > 1 else None


def _disagreement(comparison: Comparison) -> Finding | None:
    table, chosen = comparison.tables["disagreement"], comparison.chosen_metric
    pair = {"metric": chosen.column, "versus": "acpl"}
    if not (opposed := table.known(statistic="opposite_verdicts", split=ALL, **pair)):
        return None
    evidence = f"That is {PERCENT.prose(opposed)} of {size(opposed)}."
    if ends := known_ends(table.where(statistic="percentile_gap", split="decided_share", **pair)):
        first, last = ends
        evidence += (
            f" Against ACPL, {chosen.label} shifts a player-game by {CHANGE.prose(first)} "
            f"percentiles when {level(first)} of its positions are already decided, and by "
            f"{CHANGE.prose(last)} when {level(last)} are."
        )
    claim = f"The two metrics disagree on who played better in {PERCENT.value(opposed)} of games."
    return Finding(claim, evidence, (("the share", opposed, PERCENT),))


def _equal_losses(comparison: Comparison) -> Finding | None:
    method, measure = comparison.move_method.name, comparison.move_method.measure.replace("_", " ")
    losses = comparison.tables["equal_losses"]
    ends = known_ends(
        [f for f in losses.where(metric=method, subset="100 cp") if (f.level_high or 0) > 0]
    )
    if not ends or (ends[0].level_low or 0) > 0:
        return None
    even, ahead = ends
    return Finding(
        f"The same loss of one pawn scores {COUNT.value(even)} in a level position and "
        f"{COUNT.value(ahead)} when {level(ahead).replace('+', '')} pawns up.",
        f"The mean {method} {measure} of moves that lose about 100 centipawns is "
        f"{SCORE.prose(even)} over {size(even)}, against {SCORE.prose(ahead)} over "
        f"{size(ahead)}.",
        (("the first", even, SCORE), ("the second", ahead, SCORE)),
    )


def _phases(comparison: Comparison) -> Finding | None:
    """Give the rate of blunders in every phase.

    To test only the worst one would make its rate look too certain.
    """
    rates = comparison.tables["errors_by_phase"].where(
        statistic="blunder_rate", metric=comparison.labeller, subset=ALL, note=None
    )
    if len(rates) < 2:
        return None
    *earlier, last = (f"{PERCENT.value(rate)} of {rate.level} moves" for rate in rates)
    details = (f"{rate.level} {PERCENT.prose(rate)} of {size(rate)}" for rate in rates)
    return Finding(
        f"Blunders are {', '.join(earlier)} and {last}.",
        f"By {comparison.labeller}'s labels: {'; '.join(details)}.",
        tuple((f"the {rate.level}", rate, PERCENT) for rate in rates),
    )


def _clock(comparison: Comparison) -> Finding | None:
    table, where = comparison.tables["errors_by_clock"], {"metric": comparison.labeller}
    excess = table.known(statistic="blunder_rate_excess", subset=ALL, note=None, **where)
    if not excess or (excess.level_high or math.inf) > _TIME_TROUBLE_SECONDS:
        return None
    (rate,) = table.where(statistic="blunder_rate", subset=ALL, level=excess.level, **where)
    degree = {1: "more", 0: "not clearly more or less", -1: "less"}[direction(excess)]
    return Finding(
        f"At the same win percent, blunders are {degree} frequent with {level(rate)} seconds left.",
        f"By {comparison.labeller}'s labels they are {PERCENT.prose(rate)} of {size(rate)} there, "
        f"which is {POINTS.prose(excess)} points against other moves at the same speed and win "
        "percent.",
        (("the rate", rate, PERCENT),),
    )
