"""The findings on how well each metric measures a player."""

from dataclasses import replace

from plymill.base.plaintext import counted
from plymill.statistics.bands import ALL
from plymill.statistics.figures import UNTYPICAL_RESULTS, Figure
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.contests import (
    contest_of,
    games_to_quote,
    lead_in_own_share,
    named_pair,
    on_other_rows,
    verdict,
)
from plymill.studies.compare.metrics import SKILL
from plymill.studies.compare.tables.reliability import SET_SIZES, TARGET
from plymill.studies.compare.tables.whose_play import RATING_GAP
from plymill.studies.render.finding import (
    Finding,
    capitalised,
)
from plymill.studies.render.numbers import (
    CORRELATION,
    COUNT,
    PERCENT,
    POINTS,
    direction,
    size,
    subset,
)

_PER_SPEED = ", counted once for each speed that they play"
# Below this, the opponent's rating counts over half as much as the player's own.
_LEAST_OWN_SHARE = 2 / 3


def _tracking_claim(comparison: Comparison, gap: Figure, when: str) -> str:
    """Say which metric tracks rating better. No winner is named between two that track nothing."""
    ranks = contest_of(comparison, "tracking", "spearman", level=gap.level)
    if not ranks or not any(direction(correlation) > 0 for correlation in ranks[:2]):
        return f"Neither ACPL nor {comparison.chosen_metric.label} clearly follows rating {when}."
    return verdict(
        comparison,
        gap,
        win="{winner} tracks rating better than {loser} " + f"{when}.",
        tie=f"is clearly better at tracking rating {when}.",
    )


def tracking(comparison: Comparison) -> Finding | None:
    if not (contest := contest_of(comparison, "tracking", "held_out_r2", split=ALL)):
        return None
    acpl, chosen, gap = contest
    return Finding(
        _tracking_claim(comparison, gap, "in a single game"),
        f"For held-out players within a speed, ACPL explains {PERCENT.prose(acpl)} of the variance "
        f"in rating and {comparison.chosen_metric.label} {PERCENT.prose(chosen)}: a paired "
        f"difference of {POINTS.prose(gap)} points, over {size(gap)}.{on_other_rows(contest)}",
        named_pair(comparison, contest, PERCENT),
    )


def accumulation(comparison: Comparison) -> Finding | None:
    games = games_to_quote(comparison)
    if not (contest := contest_of(comparison, "tracking", "held_out_r2", level=games)):
        return None
    acpl, chosen, gap = contest
    return Finding(
        _tracking_claim(comparison, gap, f"over {gap.level} games"),
        f"A player's mean ACPL then explains {PERCENT.prose(acpl)} of the variance and "
        f"mean {comparison.chosen_metric.label} {PERCENT.prose(chosen)}: a difference of "
        f"{POINTS.prose(gap)} points, over {size(gap)}{_PER_SPEED}.{on_other_rows(contest)}",
        named_pair(comparison, (acpl, chosen), PERCENT),
    )


def reliability(comparison: Comparison) -> Finding | None:
    games, label = str(SET_SIZES[0]), comparison.chosen_metric.label
    if not (contest := contest_of(comparison, "reliability", "split_half", level=games)):
        return None
    acpl, chosen, gap = contest

    def needed(half: Figure) -> str:
        figure = comparison.tables["reliability"].known(
            statistic="games_needed", metric=half.metric, subset=ALL, level=games
        )
        return f"about {COUNT.prose(figure)} games" if figure else "an unknown number of games"

    return Finding(
        verdict(
            comparison,
            gap,
            win="{winner} is a steadier measure of a player than {loser}.",
            tie="is clearly the steadier measure of a player.",
        ),
        f"A reliability of {TARGET} takes {needed(acpl)} with ACPL and {needed(chosen)} with "
        f"{label}. The halves of {games} games correlate at {CORRELATION.value(acpl)} and "
        f"{CORRELATION.value(chosen)}: a difference of {CORRELATION.prose(gap)}, over {size(gap)}"
        f"{_PER_SPEED}.{on_other_rows(contest)}",
        named_pair(comparison, contest, CORRELATION),
    )


def winners(comparison: Comparison) -> Finding | None:
    if not (contest := contest_of(comparison, "winners", "better_side_wins")):
        return None
    acpl, chosen, gap = contest
    return Finding(
        verdict(
            comparison,
            gap,
            win="{winner} sides with the winner more often than {loser}.",
            tie="clearly sides with the winner more often.",
        ),
        f"Of {counted(gap.n, 'decisive game')}, the side with the better ACPL won "
        f"{PERCENT.prose(acpl)} and the side with the better {comparison.chosen_metric.label} "
        f"{PERCENT.prose(chosen)}: a difference of {POINTS.prose(gap)} points."
        f"{on_other_rows(contest)}",
        named_pair(comparison, contest, PERCENT),
    )


def favourites(comparison: Comparison) -> Finding | None:
    """Say whether the games' results suit the tests of whose play a metric measures."""
    table = comparison.tables["whose_play"]
    withheld = table.where(note=UNTYPICAL_RESULTS)
    about = withheld[0].subset if withheld else ALL
    score, predicted, excess = (
        table.known(statistic=f"favourite_{name}", subset=about)
        for name in ("score", "prediction", "excess")
    )
    if not (score and predicted and excess):
        return None
    scores = f"score {PERCENT.value(score)}, where their ratings predict {PERCENT.value(predicted)}"
    evidence = (
        f"In {size(score)} between players at least {RATING_GAP} points apart, the higher-rated "
        f"one scores {PERCENT.prose(score)}: {POINTS.prose(excess)} points against Elo's formula."
    )
    if not withheld:
        return Finding(
            f"Favourites {scores}.",
            f"{evidence} The tests of whose play a metric measures need ordinary results, and "
            "these are not clearly unusual.",
        )
    speeds = "" if about == ALL else f" for {' and '.join(dict.fromkeys(map(subset, withheld)))}"
    return Finding(
        f"{'These' if about == ALL else 'The ' + subset(score)} games cannot show whose play a "
        f"metric measures: their favourites {scores}.",
        f"{evidence} Such results can reverse the order of the metrics. So the own share, and how "
        f"often a metric picks the stronger player, are withheld{speeds}. A random sample of games "
        "can show both.",
    )


def stronger_side(comparison: Comparison) -> Finding | None:
    if not (contest := contest_of(comparison, "whose_play", "picks_stronger")):
        return None
    acpl, chosen, gap = contest
    return Finding(
        verdict(
            comparison,
            gap,
            win="{winner} picks the stronger of two players more often than {loser}.",
            tie="clearly picks the stronger of two players more often.",
        ),
        f"In {size(gap)} between players at least {RATING_GAP} points apart, the higher-rated one "
        f"has the better ACPL in {PERCENT.prose(acpl)} and the better "
        f"{comparison.chosen_metric.label} in {PERCENT.prose(chosen)}: a difference of "
        f"{POINTS.prose(gap)} points.{on_other_rows(contest)}",
        named_pair(comparison, contest, PERCENT),
    )


def own_share(comparison: Comparison) -> Finding | None:
    shares = contest_of(comparison, "whose_play", "own_share")
    sides = contest_of(comparison, "whose_play", "sides_correlation")
    if not (shares and sides):
        return None
    label = comparison.chosen_metric.label
    claim = describes_the_game(comparison) or verdict(
        comparison,
        lead_in_own_share(*shares),
        win="{winner} is more the player's own than {loser}.",
        tie="is clearly more the player's own.",
    )
    return Finding(
        claim,
        f"The own share is {CORRELATION.prose(shares[0])} for ACPL and "
        f"{CORRELATION.prose(shares[1])} for {label}, over {size(shares[1])}."
        f"{on_other_rows(shares)} It is 1 if a score "
        "follows only the player's rating, and 0.5 if it follows the opponent's as much. Above "
        "1, a score also rises against weaker opponents. The two sides' scores correlate at "
        f"{CORRELATION.value(sides[0])} for ACPL and {CORRELATION.value(sides[1])} for {label}.",
        named_pair(comparison, shares, CORRELATION),
    )


def describes_the_game(comparison: Comparison) -> str | None:
    """A warning, if the chosen metric follows the opponent's rating nearly as much as one's own."""
    chosen = comparison.chosen_metric
    share = comparison.tables["whose_play"].known(
        statistic="own_share", metric=chosen.column, subset=ALL
    )
    if not share or direction(share, _LEAST_OWN_SHARE) >= 0:
        return None
    return f"{capitalised(chosen.label)} measures the level of the game, and not either player."


def on_skill(comparison: Comparison) -> list[Finding]:
    """The main tests of `skill`, where the other findings are about another metric."""
    if comparison.chosen_metric == SKILL:
        return []
    about_skill = replace(comparison, chosen_metric=SKILL)
    return [found for find in (tracking, own_share, stronger_side) if (found := find(about_skill))]
