"""What `plymill player` says in sentences: what to work on, the strengths, and a summary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from plymill.base.plaintext import counted, printable
from plymill.statistics.figures import Figure
from plymill.studies.player import move_notes
from plymill.studies.player.differences import Difference
from plymill.studies.player.figures import PlayerFigures
from plymill.studies.player.layouts import size_of, style_of
from plymill.studies.player.lists import Row
from plymill.studies.player.measures import LOSSES
from plymill.studies.player.tables import BY_ERROR, MEASURES
from plymill.studies.render.finding import Finding, capitalised
from plymill.studies.render.numbers import level

# A rate of blunders near 10% is then known to about 6 points either way.
_FEWEST_MOVES = 100


@dataclass(frozen=True)
class Advice:
    """Something to work on, with some of the player's own moves."""

    finding: Finding
    is_weakness: bool = False
    examples: Sequence[Row] = ()

    def in_words(self) -> Finding:
        """Put the examples into the evidence, for a reader who gets no boards."""
        if not self.examples:
            return self.finding
        moves = (f"{move_notes.numbered(m)} in {move_notes.address(m)}" for m in self.examples)
        evidence = f"{self.finding.evidence} For example: {'; '.join(moves)}"
        return replace(self.finding, evidence=evidence)


def what_to_work_on(player: PlayerFigures) -> list[Advice]:
    """List the weaknesses or say that there are none, and then any costliest pattern of error."""
    weak = [found for found in player.named if not found.is_strength]
    advice = [Advice(_named(found), True, _examples(player, found.own)) for found in weak]
    if player.tested and not weak:
        advice.append(Advice(_no_weakness(player)))
    return advice + [
        Advice(_costliest_pattern(player, mean), examples=_examples(player, mean))
        for mean in player.to_work_on
        if not any(found.own == mean for found in weak)
    ]


def summary_of(player: PlayerFigures) -> list[Finding]:
    """List the strengths, and then what describes the player's games."""
    strengths = [_named(found) for found in player.named if found.is_strength]
    described = (_overall(player), _phases(player), _chances(player), _clock(player))
    return strengths + [finding for finding in described if finding]


def _examples(player: PlayerFigures, mean: Figure) -> list[Row]:
    moves = player.examples.to_pylist()
    keys = ("metric", "subset", "level")
    return [move for move in moves if all(move[key] == getattr(mean, key) for key in keys)]


def _no_weakness(player: PlayerFigures) -> Finding:
    comparisons = counted(len(player.tested), "comparison")
    claim, verdict = "Nothing clearly sets this player apart from their peers.", "none is"
    if player.named:
        claim, verdict = (
            "This player is not clearly behind their peers in anything.",
            "no weakness is",
        )
    return Finding(
        claim,
        f"Of {comparisons}, {verdict} beyond chance, given how many were tried. More games would "
        "show smaller differences.",
    )


def _costliest_pattern(player: PlayerFigures, mean: Figure) -> Finding:
    moves = mean.n / player.coverage.explained_games
    table = player.tables[BY_ERROR.name]
    standing = "Too few games have explained errors to compare that with the peers'."
    if gap := table.known(statistic="mean_difference", metric=mean.metric):
        [of_peers] = table.where(statistic="peer_mean", metric=mean.metric)
        standing = f"It costs the peers {(of_peers.value or 0) * moves:.1f}"
        is_named = any(found.gap == gap for found in player.named)
        standing += "." if is_named else ", and the difference could be chance."
    cost = (mean.value or 0) * moves
    return Finding(
        f"The pattern that costs most is {MEASURES[mean.metric or ''].label}.",
        f"It costs {cost:.1f} points of win percent in an average game. {standing}",
    )


def _named(found: Difference) -> Finding:
    assert found.measure.claim
    words, style = found.measure.claim, style_of(found.gap)
    claim = words.higher if (found.gap.value or 0) > 0 else words.lower
    label = found.measure.label
    if found.table == BY_ERROR.name:
        label = "such losses per move"
    points = " points" if style_of(found.own).suffix else ""
    points = " points of win percent" if found.measure in LOSSES else points
    evidence = [
        f"{capitalised(label)}: {_text(found.own)}, against the peers' {_text(found.of_peers)}.",
        f"The difference is {style.prose(found.gap)}{points}, over {size_of(found.gap)}.",
    ]
    if found.gap_elsewhere is not None:
        rest = "phases" if found.own.split == "phase" else "games"
        evidence.append(f"In the player's other {rest} it is {style.number(found.gap_elsewhere)}.")
    if found.cost and not found.is_strength:
        evidence.insert(0, _cost(found, found.cost))
    kind = "Strength" if found.is_strength else "Weakness"
    return Finding(f"{kind}: {claim}{_where(found.own)}.", " ".join(evidence))


def _cost(found: Difference, cost: float) -> str:
    game = "a game" if found.own.split == "all" else "in each such game"
    return f"That costs {cost:.1f} points of win percent {game}, beyond what it costs the peers."


def _where(figure: Figure) -> str:
    name = printable(level(figure))
    return {
        "color": f" as {name.capitalize()}",
        "phase": f" in the {name}",
        "opening": f" in the {name} as {figure.subset.capitalize()}",
        "all": "",
    }.get(figure.split, f" in {name} games")


def _text(figure: Figure) -> str:
    return style_of(figure).value(figure)


def _means(player: PlayerFigures, table: str, statistic: str = "mean") -> dict[str | None, Figure]:
    return {figure.metric: figure for figure in player.tables[table].where(statistic=statistic)}


def _is_quotable(figure: Figure) -> bool:
    """Whether a figure rests on enough games and moves to stand in the summary."""
    return figure.low is not None and (figure.unit != "ply" or figure.n >= _FEWEST_MOVES)


def _quotable(
    player: PlayerFigures, table: str, statistic: str = "mean"
) -> dict[str | None, Figure]:
    return {name: f for name, f in _means(player, table, statistic).items() if _is_quotable(f)}


def _basis(*figures: Figure) -> str:
    """The sentence with the interval and the size of each figure in a claim."""
    parts = (f"{style_of(f).interval(f)}% from {size_of(f)}" for f in figures)
    return f"The intervals are {', and '.join(parts)}."


def _overall(player: PlayerFigures) -> Finding:
    own, peers = _means(player, "overall"), _quotable(player, "overall", "peer_mean")
    games, measures = counted(player.coverage.games, "game"), ("skill", "accuracy", "blunders")
    if not own.keys() >= set(measures):
        return Finding(f"None of these {games} has enough evals to be graded.", "")

    def sentence(means: dict[str | None, Figure]) -> str:
        skill, accuracy, blunders = (_text(means[name]) for name in measures)
        return f"skill is {skill}, accuracy is {accuracy}, and {blunders} of moves are blunders."

    evidence = [f"For the peers, {sentence(peers)}"] if peers.keys() >= set(measures) else []
    if not all(_is_quotable(own[name]) for name in measures):
        evidence.insert(
            0, "That is too few games or opponents to say how the player usually plays."
        )
    return Finding(f"Over {games}, {sentence(own)}", " ".join(evidence))


def _phases(player: PlayerFigures) -> Finding | None:
    rates = player.tables["by_phase"].where(statistic="mean", metric="blunders")
    rates = [rate for rate in rates if _is_quotable(rate)]
    if len(rates) < 2:
        return None
    *earlier, last = (f"{_text(rate)} of {rate.level} moves" for rate in rates)
    return Finding(f"Blunders are {', '.join(earlier)} and {last}.", "")


def _chances(player: PlayerFigures) -> Finding | None:
    own = _quotable(player, "chances")
    if not {"conversion", "saving"} <= own.keys():
        return None
    won, lost = own["conversion"], own["saving"]
    return Finding(
        f"The player wins {_text(won)} of won positions, and saves {_text(lost)} of lost ones.",
        _basis(won, lost),
    )


def _clock(player: PlayerFigures) -> Finding | None:
    own = _quotable(player, "clock")
    if not {"blunders_in_time_trouble", "blunders_with_time"} <= own.keys():
        return None
    short, ample = own["blunders_in_time_trouble"], own["blunders_with_time"]
    return Finding(
        f"In undecided positions, blunders are {_text(short)} of moves in time trouble, and "
        f"{_text(ample)} otherwise.",
        _basis(short, ample),
    )
