"""The main findings as sentences. Each claims only what its interval supports."""

from dataclasses import dataclass

from plymill.pipeline.report.numbers import (
    CHANGE,
    CORRELATION,
    COUNT,
    PERCENT,
    POINTS,
    SCORE,
    counted,
    direction,
    size,
)
from plymill.pipeline.statistics.bands import ALL
from plymill.pipeline.statistics.comparison import Comparison
from plymill.pipeline.statistics.figures import TOO_LITTLE, Figure, Table
from plymill.pipeline.statistics.jackknife import MIN_PLAYERS
from plymill.pipeline.statistics.metrics import ACPL
from plymill.pipeline.statistics.reliability import SET_SIZES, TARGET
from plymill.pipeline.statistics.tracking import GAME_COUNTS

_PER_SPEED = ", counted once for each speed that they play"


@dataclass(frozen=True)
class Finding:
    claim: str
    evidence: str

    @property
    def is_lack(self) -> bool:
        return TOO_LITTLE in self.claim

    def __str__(self) -> str:
        return f"{self.claim} {self.evidence}"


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
    needs = (
        f"A figure needs at least {MIN_PLAYERS} players, and as many games between different pairs"
    )
    if not findings:
        seats = comparison.seats
        has = f"{counted(seats.player_games, 'player-game')} of {counted(seats.players, 'player')}"
        return [
            Finding(
                "There is too little data to compare the metrics.",
                f"{needs}. This selection has {has}.",
            )
        ]
    if missing := [topic for topic, finding in found.items() if not finding]:
        clocks = "" if comparison.tables["errors_by_clock"].figures else " No move has a clock."
        evidence = f"These are: {'; '.join(missing)}. {needs}.{clocks}"
        findings.append(Finding("There is too little data for some questions.", evidence))
    return findings


def _contest(
    comparison: Comparison, table: str, statistic: str, **where: str
) -> tuple[Figure, Figure, Figure] | None:
    """ACPL's figure, its rival's, and their paired difference."""
    figures, rival = comparison.tables[table], comparison.rival.column
    where = {"subset": ALL} | where
    acpl, other = (figures.known(statistic=statistic, metric=m, **where) for m in ("acpl", rival))
    gap = figures.known(statistic=f"{statistic}_difference", metric=rival, versus="acpl", **where)
    return (acpl, other, gap) if acpl and other and gap else None


def _verdict(comparison: Comparison, difference: Figure, does: str, tie: str) -> str:
    """`does` has a place for the loser, as in "beats {}"."""
    acpl, rival = ACPL.label, comparison.rival.label
    if not direction(difference):
        return f"{tie.format(f'{acpl} nor {rival}')}."
    winner, loser = (rival, acpl) if direction(difference) > 0 else (acpl, rival)
    return f"{_opening(winner)} {does.format(loser)}."


def _opening(text: str) -> str:
    return text[0].upper() + text[1:]


def _tracking(comparison: Comparison) -> Finding | None:
    if not (contest := _contest(comparison, "tracking", "held_out_r2", split=ALL)):
        return None
    acpl, rival, gap = contest
    claim = _verdict(
        comparison,
        gap,
        "tracks rating better than {} in a single game",
        "Neither {} is clearly better at tracking rating in a single game",
    )
    ranks = _contest(comparison, "tracking", "spearman", split=ALL)
    if ranks and max(map(direction, ranks[:2])) <= 0:
        claim = f"Neither ACPL nor {comparison.rival.label} clearly follows rating in one game."
    return Finding(
        claim,
        f"For held-out players within a speed, ACPL explains {PERCENT.prose(acpl)} of the variance "
        f"in rating and {comparison.rival.label} {PERCENT.prose(rival)}: a paired difference of "
        f"{POINTS.prose(gap)} points, over {size(gap)}.",
    )


def _accumulation(comparison: Comparison) -> Finding | None:
    for games in GAME_COUNTS[:0:-1]:
        if contest := _contest(comparison, "tracking", "held_out_r2", level=str(games)):
            acpl, rival, gap = contest
            claim = _verdict(
                comparison,
                gap,
                f"tracks rating better than {{}} over {games} games",
                f"Neither {{}} is clearly better at tracking rating over {games} games",
            )
            return Finding(
                claim,
                f"A player's mean ACPL then explains {PERCENT.prose(acpl)} of the variance and "
                f"mean {comparison.rival.label} {PERCENT.prose(rival)}: a difference of "
                f"{POINTS.prose(gap)} points, over {size(gap)}"
                f"{_PER_SPEED}.",
            )
    return None


def _reliability(comparison: Comparison) -> Finding | None:
    games, label = str(SET_SIZES[0]), comparison.rival.label
    if not (contest := _contest(comparison, "reliability", "split_half", level=games)):
        return None
    acpl, rival, gap = contest

    def needed(half: Figure) -> str:
        figure = comparison.tables["reliability"].known(
            statistic="games_needed", metric=half.metric, subset=ALL, level=games
        )
        return f"about {COUNT.prose(figure)} games" if figure else "an unknown number of games"

    return Finding(
        _verdict(
            comparison,
            gap,
            "is a steadier measure of a player than {}",
            "Neither {} is clearly the steadier measure of a player",
        ),
        f"A reliability of {TARGET} takes {needed(acpl)} with ACPL and {needed(rival)} with "
        f"{label}. The halves of {games} games correlate at {CORRELATION.value(acpl)} and "
        f"{CORRELATION.value(rival)}: a difference of {CORRELATION.prose(gap)}, over {size(gap)}"
        f"{_PER_SPEED}.",
    )


def _agreement(comparison: Comparison) -> Finding | None:
    rival, spread = comparison.rival, comparison.tables["spread"]
    rho = comparison.tables["correlations"].known(
        statistic="spearman", metric=rival.column, versus="acpl"
    )
    if not rho or rho.value is None:
        return None
    degree = (
        "closely" if abs(rho.value) >= 0.9 else "broadly" if abs(rho.value) >= 0.6 else "little"
    )
    evidence = f"Their rank correlation is {CORRELATION.prose(rho)}, over {size(rho)}."
    commonest = max(spread.figures, key=lambda figure: figure.n).level
    low, high = (
        spread.known(statistic=name, metric=rival.column, level=commonest)
        for name in ("p10", "p90")
    )
    if low and high:
        evidence += (
            f" At an ACPL of {commonest}, the middle 80% of {size(low)} run from "
            f"{SCORE.prose(low)} to {SCORE.prose(high)}."
        )
    return Finding(
        f"ACPL and {rival.label} agree {degree} on how well a game was played.", evidence
    )


def _winners(comparison: Comparison) -> Finding | None:
    if not (contest := _contest(comparison, "winners", "better_side_wins")):
        return None
    acpl, rival, gap = contest
    return Finding(
        _verdict(
            comparison,
            gap,
            "sides with the winner more often than {}",
            "Neither {} clearly sides with the winner more often",
        ),
        f"Of {counted(gap.n, 'decisive game')}, the side with the better ACPL won "
        f"{PERCENT.prose(acpl)} and the side with the better {comparison.rival.label} "
        f"{PERCENT.prose(rival)}: a difference of {POINTS.prose(gap)} points.",
    )


def _ends(table: Table, **where: object) -> tuple[Figure, Figure] | None:
    """The first and the last level that have enough data."""
    known = [figure for figure in table.where(**where) if not figure.note]
    return (known[0], known[-1]) if len(known) > 1 else None


def _disagreement(comparison: Comparison) -> Finding | None:
    table, rival = comparison.tables["disagreement"], comparison.rival
    pair = {"metric": rival.column, "versus": "acpl"}
    if not (opposed := table.known(statistic="opposite_verdicts", split=ALL, **pair)):
        return None
    evidence = f"The interval is {PERCENT.interval(opposed)}%, over {size(opposed)}."
    if ends := _ends(table, statistic="percentile_gap", split="decided_share", **pair):
        first, last = ends
        evidence += (
            f" Against ACPL, {rival.label} shifts a player-game by {CHANGE.prose(first)} "
            f"percentiles when {first.level} of its positions are already decided, and by "
            f"{CHANGE.prose(last)} when {last.level} are."
        )
    claim = f"The two metrics disagree on who played better in {PERCENT.value(opposed)} of games."
    return Finding(claim, evidence)


def _equal_losses(comparison: Comparison) -> Finding | None:
    method, measure = comparison.method.name, comparison.method.move.measure.replace("_", " ")
    known = {
        figure.level: figure
        for figure in comparison.tables["equal_losses"].where(metric=method, subset="100 cp")
        if not figure.note
    }
    level, ahead = known.get("−1 to +1"), next(reversed(known.values()), None)
    if not level or not ahead or not ahead.level.startswith("+"):
        return None
    return Finding(
        f"The same loss of one pawn scores {COUNT.value(level)} in a level position and "
        f"{COUNT.value(ahead)} when {ahead.level.replace('+', '')} pawns up.",
        f"The mean {method} {measure} of moves that lose about 100 centipawns is "
        f"{SCORE.prose(level)} over {size(level)}, against {SCORE.prose(ahead)} over {ahead.n:,}.",
    )


def _blunders(comparison: Comparison, table: str) -> list[tuple[Figure, Figure]]:
    """Each level's blunder rate, with its paired excess over that of all other moves."""
    rates, excesses = (
        comparison.tables[table].where(statistic=name, metric=comparison.labeller, subset=ALL)
        for name in ("blunder_rate", "blunder_rate_excess")
    )
    return [pair for pair in zip(rates, excesses, strict=True) if not pair[1].note]


def _blunder_finding(comparison: Comparison, rate: Figure, excess: Figure, when: str) -> Finding:
    degree = {1: "more", 0: "not clearly more or less", -1: "less"}[direction(excess)]
    return Finding(
        f"Blunders are {degree} frequent {when}.",
        f"By {comparison.labeller}'s labels they are {PERCENT.prose(rate)} of {size(rate)} there, "
        f"which is {POINTS.prose(excess)} points against all other moves.",
    )


def _phases(comparison: Comparison) -> Finding | None:
    if not (levels := _blunders(comparison, "errors_by_phase")):
        return None
    rate, excess = max(levels, key=lambda pair: pair[0].value or 0)
    return _blunder_finding(comparison, rate, excess, f"in the {rate.level}")


def _clock(comparison: Comparison) -> Finding | None:
    if not (levels := _blunders(comparison, "errors_by_clock")):
        return None
    rate, excess = levels[0]
    return _blunder_finding(comparison, rate, excess, f"with {rate.level} seconds left")
