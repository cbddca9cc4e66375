"""The main findings as sentences. Each claims only what its interval supports."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from plymill.pipeline.research.report.folding import hidden_metrics
from plymill.pipeline.research.report.numbers import (
    CHANGE,
    CORRELATION,
    COUNT,
    PERCENT,
    POINTS,
    SCORE,
    WHAT_A_FIGURE_NEEDS,
    Style,
    counted,
    direction,
    level,
    size,
    subset,
)
from plymill.pipeline.research.statistics.bands import ALL
from plymill.pipeline.research.statistics.comparison import Comparison
from plymill.pipeline.research.statistics.figures import TOO_LITTLE, Figure
from plymill.pipeline.research.statistics.metrics import ACPL
from plymill.pipeline.research.statistics.reliability import SET_SIZES, TARGET
from plymill.pipeline.research.statistics.tracking import GAME_COUNTS

_PER_SPEED = ", counted once for each speed that they play"
# A finding uses the largest number of games that at least this many players have.
_PLAYERS_TO_LEAD = 100
_TIME_TROUBLE_SECONDS = 30


@dataclass(frozen=True)
class Finding:
    claim: str
    evidence: str
    figures: tuple[tuple[str, Figure, Style], ...] = ()  # the main ones, each with a name

    @property
    def moved(self) -> str:
        """How far a correction moved the main figures. Empty if there was none."""
        moves = [
            f"{name} from {style.number(figure.uncorrected)}{style.suffix} to {style.value(figure)}"
            for name, figure, style in self.figures
            if figure.uncorrected is not None
        ]
        return f"The correction moved {'; '.join(moves)}." if moves else ""

    @property
    def lacks_data(self) -> bool:
        return TOO_LITTLE in self.claim

    def __str__(self) -> str:
        return f"{self.claim} {self.evidence} {self.moved}".rstrip()


def comparison_findings(comparison: Comparison) -> list[Finding]:
    topics = {
        "how well the metrics track rating": _tracking,
        "what several games of a player add": _accumulation,
        "how many games a reliable score needs": _reliability,
        "how closely the metrics agree": _agreement,
        "who played better": _winners,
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
    findings += _sites(comparison)
    findings += _equal_metrics(comparison)
    if missing := [topic for topic, finding in found.items() if not finding]:
        clocks = "" if comparison.tables["errors_by_clock"].figures else " No move has a clock."
        evidence = f"These are: {'; '.join(missing)}. {WHAT_A_FIGURE_NEEDS}{clocks}"
        findings.append(Finding("There is too little data for some questions.", evidence))
    return findings


def answer(comparison: Comparison) -> list[str]:
    """The summary at the top of the report, in up to three sentences."""
    sentences = [_by_rating(comparison)]
    if contest := _contest(comparison, "tracking", "held_out_r2", split=ALL):
        acpl, chosen, gap = contest
        claim = _tracking_claim(comparison, gap, "in a single game").removesuffix(".")
        sentences.append(
            f"{claim}: ACPL explains {PERCENT.value(acpl)} of the variance in rating, and "
            f"{comparison.chosen_metric.label} {PERCENT.value(chosen)}."
        )
    pair = {"metric": comparison.chosen_metric.column, "versus": "acpl", "split": ALL}
    opposed = comparison.tables["disagreement"].known(statistic="opposite_verdicts", **pair)
    if (agreement := _agreement(comparison)) and opposed:
        sentences.append(
            f"{agreement.claim.removesuffix('.')}, and name different sides as the better in "
            f"{PERCENT.value(opposed)} of games."
        )
    return list(filter(None, sentences)) or [comparison_findings(comparison)[0].claim]


def _by_rating(comparison: Comparison) -> str | None:
    """At the speed with the most games."""
    table, chosen = comparison.tables["distributions"], comparison.chosen_metric
    speeds = table.where(statistic="mean", metric="acpl", split="speed")
    speed = max(speeds, key=lambda figure: figure.n).level if speeds else None
    acpl, other = (
        _ends(table.where(statistic="mean", metric=metric, split="rating", subset=speed))
        for metric in ("acpl", chosen.column)
    )
    if not (acpl and other):
        return None
    return (
        f"From ratings of {level(acpl[0])} to {level(acpl[1])} in {subset(acpl[0])} games, mean "
        f"ACPL goes from {COUNT.value(acpl[0])} to {COUNT.value(acpl[1])}, and {chosen.label} from "
        f"{COUNT.value(other[0])} to {COUNT.value(other[1])}."
    )


def _contest(
    comparison: Comparison, table: str, statistic: str, **where: str
) -> tuple[Figure, Figure, Figure] | None:
    """ACPL's figure, the chosen metric's, and their paired difference."""
    figures, chosen = comparison.tables[table], comparison.chosen_metric.column
    where = {"subset": ALL} | where
    acpl, other = (figures.known(statistic=statistic, metric=m, **where) for m in ("acpl", chosen))
    gap = figures.known(statistic=f"{statistic}_difference", metric=chosen, versus="acpl", **where)
    return (acpl, other, gap) if acpl and other and gap else None


def _pair(
    comparison: Comparison, contest: tuple[Figure, ...], style: Style
) -> tuple[tuple[str, Figure, Style], ...]:
    return ("ACPL", contest[0], style), (comparison.chosen_metric.label, contest[1], style)


def _verdict(comparison: Comparison, difference: Figure, win: str, tie: str) -> str:
    """The sentence `win`, with {winner} and {loser} filled in, or `tie` after "Neither A nor B"."""
    acpl, chosen = ACPL.label, comparison.chosen_metric.label
    if not direction(difference):
        return f"Neither {acpl} nor {chosen} {tie}"
    winner, loser = (chosen, acpl) if direction(difference) > 0 else (acpl, chosen)
    return _capitalised(win.format(winner=winner, loser=loser))


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def _tracking_claim(comparison: Comparison, gap: Figure, when: str) -> str:
    """No winner is named between two metrics that track nothing."""
    ranks = _contest(comparison, "tracking", "spearman", level=gap.level)
    if not ranks or not any(direction(correlation) > 0 for correlation in ranks[:2]):
        return f"Neither ACPL nor {comparison.chosen_metric.label} clearly follows rating {when}."
    return _verdict(
        comparison,
        gap,
        win="{winner} tracks rating better than {loser} " + f"{when}.",
        tie=f"is clearly better at tracking rating {when}.",
    )


def _tracking(comparison: Comparison) -> Finding | None:
    if not (contest := _contest(comparison, "tracking", "held_out_r2", split=ALL)):
        return None
    acpl, chosen, gap = contest
    return Finding(
        _tracking_claim(comparison, gap, "in a single game"),
        f"For held-out players within a speed, ACPL explains {PERCENT.prose(acpl)} of the variance "
        f"in rating and {comparison.chosen_metric.label} {PERCENT.prose(chosen)}: a paired "
        f"difference of {POINTS.prose(gap)} points, over {size(gap)}.",
        _pair(comparison, contest, PERCENT),
    )


def _accumulation(comparison: Comparison) -> Finding | None:
    contests = [
        contest
        for games in GAME_COUNTS[1:]
        if (contest := _contest(comparison, "tracking", "held_out_r2", level=str(games)))
    ]
    if not contests:
        return None
    large = [contest for contest in contests if contest[0].n >= _PLAYERS_TO_LEAD]
    acpl, chosen, gap = large[-1] if large else contests[0]
    return Finding(
        _tracking_claim(comparison, gap, f"over {gap.level} games"),
        f"A player's mean ACPL then explains {PERCENT.prose(acpl)} of the variance and "
        f"mean {comparison.chosen_metric.label} {PERCENT.prose(chosen)}: a difference of "
        f"{POINTS.prose(gap)} points, over {size(gap)}{_PER_SPEED}.",
        _pair(comparison, (acpl, chosen), PERCENT),
    )


def _reliability(comparison: Comparison) -> Finding | None:
    games, label = str(SET_SIZES[0]), comparison.chosen_metric.label
    if not (contest := _contest(comparison, "reliability", "split_half", level=games)):
        return None
    acpl, chosen, gap = contest

    def needed(half: Figure) -> str:
        figure = comparison.tables["reliability"].known(
            statistic="games_needed", metric=half.metric, subset=ALL, level=games
        )
        return f"about {COUNT.prose(figure)} games" if figure else "an unknown number of games"

    return Finding(
        _verdict(
            comparison,
            gap,
            win="{winner} is a steadier measure of a player than {loser}.",
            tie="is clearly the steadier measure of a player.",
        ),
        f"A reliability of {TARGET} takes {needed(acpl)} with ACPL and {needed(chosen)} with "
        f"{label}. The halves of {games} games correlate at {CORRELATION.value(acpl)} and "
        f"{CORRELATION.value(chosen)}: a difference of {CORRELATION.prose(gap)}, over {size(gap)}"
        f"{_PER_SPEED}.",
        _pair(comparison, contest, CORRELATION),
    )


def _agreement(comparison: Comparison) -> Finding | None:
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
        low, high = ends
        evidence += (
            f" At a typical ACPL of {level(low)}, the middle 80% of {chosen.label} runs from "
            f"{SCORE.prose(low)} to {SCORE.prose(high)}, over {size(low)}."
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
        yield Finding(_capitalised(claim), evidence, (("the correlation", r, CORRELATION),))


def _equal_metrics(comparison: Comparison) -> Iterator[Finding]:
    for hidden, shown in hidden_metrics(comparison).items():
        yield Finding(
            f"On these games, {hidden.label} gives the same scores as {shown.label}.",
            f"So the tables and charts show only {shown.label}. CSV and JSON have both.",
        )


def _winners(comparison: Comparison) -> Finding | None:
    if not (contest := _contest(comparison, "winners", "better_side_wins")):
        return None
    acpl, chosen, gap = contest
    return Finding(
        _verdict(
            comparison,
            gap,
            win="{winner} sides with the winner more often than {loser}.",
            tie="clearly sides with the winner more often.",
        ),
        f"Of {counted(gap.n, 'decisive game')}, the side with the better ACPL won "
        f"{PERCENT.prose(acpl)} and the side with the better {comparison.chosen_metric.label} "
        f"{PERCENT.prose(chosen)}: a difference of {POINTS.prose(gap)} points.",
        _pair(comparison, contest, PERCENT),
    )


def _ends(figures: list[Figure]) -> tuple[Figure, Figure] | None:
    """The first and the last level that have enough data."""
    known = [figure for figure in figures if not figure.note]
    return (known[0], known[-1]) if len(known) > 1 else None


def _disagreement(comparison: Comparison) -> Finding | None:
    table, chosen = comparison.tables["disagreement"], comparison.chosen_metric
    pair = {"metric": chosen.column, "versus": "acpl"}
    if not (opposed := table.known(statistic="opposite_verdicts", split=ALL, **pair)):
        return None
    evidence = f"That is {PERCENT.prose(opposed)} of {size(opposed)}."
    if ends := _ends(table.where(statistic="percentile_gap", split="decided_share", **pair)):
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
    ends = _ends(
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
    """It reports every phase. To test only the worst one would make its rate look too certain."""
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
