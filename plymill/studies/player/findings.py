"""What `plymill player` says in sentences: strengths, weaknesses, and what is missing."""

from collections.abc import Iterator

from plymill.base.plaintext import counted, printable
from plymill.statistics.figures import Figure
from plymill.statistics.jackknife import MIN_PLAYERS
from plymill.studies.player.figures import Difference, PlayerFigures
from plymill.studies.player.layouts import size_of, style_of
from plymill.studies.player.peers import BAND_WIDTH, REACH
from plymill.studies.render.finding import Finding, capitalised
from plymill.studies.render.numbers import level
from plymill.studies.selection.provenance import Provenance

_MOST_OF_A_KIND = 3
# A rate of blunders near 10% is then known to about 6 points either way.
_FEWEST_MOVES = 100
# What follows "Strength:" or "Weakness:", for a value that is higher or lower than the peers'.
_CLAIMS = {
    "skill": ("more skill", "less skill"),
    "accuracy": ("higher accuracy", "lower accuracy"),
    "blunders": ("more blunders", "fewer blunders"),
    "score": ("better results", "worse results"),
    "conversion": ("wins more of the won positions", "wins fewer of the won positions"),
    "saving": ("saves more of the lost positions", "saves fewer of the lost positions"),
    "punishing": ("punishes more mistakes", "punishes fewer mistakes"),
    "time_trouble": ("more time trouble", "less time trouble"),
    "blunders_in_time_trouble": ("more blunders in time trouble", "fewer blunders in time trouble"),
    "blunders_with_time": ("more blunders with time to spare", "fewer blunders with time to spare"),
    "lost_on_time": ("more losses on time", "fewer losses on time"),
}


def named_differences(player: PlayerFigures) -> list[Finding]:
    """The clearest strengths, then the clearest weaknesses."""
    findings: list[Finding] = []
    for is_strength in (True, False):
        named: list[Difference] = []
        for found in player.clear_differences:
            if found.is_strength == is_strength and not any(_repeats(found, n) for n in named):
                named.append(found)
        findings += map(_difference_finding, named[:_MOST_OF_A_KIND])
    return findings


def _repeats(found: Difference, earlier: Difference) -> bool:
    """The same measure in another place mostly says the same. So do others in the same place."""
    if found.measure.name == earlier.measure.name:
        return True
    return found.table == earlier.table and found.table not in ("chances", "clock")


def player_findings(player: PlayerFigures) -> list[Finding]:
    findings = named_differences(player)
    if player.tested and not findings:
        findings.append(
            Finding(
                "Nothing clearly sets this player apart from their peers.",
                f"Of {counted(len(player.tested), 'comparison')}, none is beyond chance, given "
                "how many were tried. More games would show smaller differences.",
            )
        )
    described = (_overall(player), _phases(player), _chances(player), _clock(player))
    return findings + [finding for finding in described if finding]


def _difference_finding(found: Difference) -> Finding:
    higher, lower = _CLAIMS[found.measure.name]
    claim = higher if (found.gap.value or 0) > 0 else lower
    points = " points" if style_of(found.own).suffix else ""
    return Finding(
        f"{'Strength' if found.is_strength else 'Weakness'}: {claim}{_where(found.own)}.",
        f"{capitalised(found.measure.label)}: {_text(found.own)}, against the peers' "
        f"{_text(found.of_peers)}. The difference is {style_of(found.gap).prose(found.gap)}"
        f"{points}, over {size_of(found.gap)}.",
    )


def _where(figure: Figure) -> str:
    name = printable(level(figure))
    return {
        "speed": f" in {name} games",
        "color": f" as {name.capitalize()}",
        "phase": f" in the {name}",
        "opening": f" in the {name} as {figure.subset.capitalize()}",
    }.get(figure.split, "")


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


def player_caveats(player: PlayerFigures, provenance: Provenance) -> Iterator[str]:
    coverage = player.coverage
    yield from _about_peers(player)
    games = coverage.games
    for count, lack in (
        (games - coverage.graded_games, "no evals, so only their results count"),
        (games - coverage.clocked_games, "no clocks, so use of the clock is unknown"),
        (
            coverage.clocked_games - coverage.timed_games,
            "clocks but no time control for the whole game, so use of the clock is unknown",
        ),
        (
            coverage.unknown_endings,
            "no reliable record of how they ended, so losses on time are unknown",
        ),
        (games - coverage.named_games, "no named opening. --openings can name them"),
    ):
        if count:
            yield f"{_some_games(count, games)} {lack}."
    if not coverage.first_day:
        yield "The games have no dates, so there is no trend."
    if coverage.sites > 1:
        yield "The games are from several sites, where this name may belong to different people."
    if any(figure.low is None for figure in _means(player, "overall").values()):
        yield (
            f"A figure has an interval, and is compared with the peers', only if it has games "
            f"against about {MIN_PLAYERS} different opponents."
        )
    if not provenance.engine:
        yield (
            "The evals came with these games. A site adds them when somebody asks for an analysis, "
            "so such games may not be typical of the player's, or of the peers'."
        )
    if provenance.weighted:
        yield "Games are weighted, each by one over its chance of being sampled."


def _about_peers(player: PlayerFigures) -> Iterator[str]:
    coverage, overall = player.coverage, player.tables["overall"]
    gaps = overall.where(statistic="mean_difference", metric="skill")
    within = f"the same site and speed, rated within about {BAND_WIDTH * REACH} points"
    if not coverage.rated_games:
        yield "The games have no ratings, so there are no peers to compare with."
    elif not gaps:
        yield (
            f"There are no peers to compare with. They are other players of {within}, outside this "
            "player's games. Grade more such games into this lake, in the same way."
        )
    elif lacking := coverage.graded_games - gaps[0].n:
        yield (
            f"{_some_games(lacking, coverage.games)} no rating, or too few peers of {within}. The "
            "peers' figures and the differences leave those games out."
        )


def _some_games(count: int, games: int) -> str:
    if count == games:
        return "The games have"
    return f"{count:,} of the {games:,} games {'has' if count == 1 else 'have'}"
