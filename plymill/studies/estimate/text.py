"""The result of `plymill estimate` as sentences, a small table and a chart."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from plymill.base.plaintext import counted, plural, printable
from plymill.statistics.bands import ALL
from plymill.statistics.figures import Figure
from plymill.statistics.jackknife import GROUPS, MIN_PLAYERS
from plymill.studies.estimate.clusters import MIN_CLUSTERS
from plymill.studies.estimate.means import Means
from plymill.studies.estimate.options import BY_GAME, BY_PLAYER
from plymill.studies.render import numbers
from plymill.studies.render.charts import Chart
from plymill.studies.render.finding import Finding
from plymill.studies.render.grids import grid_of_statistics
from plymill.studies.render.numbers import Style, direction, size
from plymill.studies.render.sections import Section
from plymill.studies.selection.caveats import DOMINANT_SHARE

_MOST_SENTENCES = 3  # about differences or slopes; the table has the others
_MOST_SERIES = 7  # as there are colours
_LABEL_LENGTH = 40
_GROUPS_OF_200_PLAYERS = GROUPS * (1 - (1 - 1 / GROUPS) ** 200)  # as they are hashed at random
_BY_GAME_MARK = "*"


@dataclass(frozen=True)
class _Style(Style):
    """Formats figures, including those without an interval. `marked` has the keys to flag."""

    marked: frozenset[tuple[object, ...]] = frozenset()

    def interval(self, figure: Figure) -> str:
        return "no interval" if figure.low is None else super().interval(figure)

    def prose(self, figure: Figure) -> str:
        return " ".join(self.cell(figure))

    def cell(self, figure: Figure) -> tuple[str, str]:
        if figure.value is None:
            return super().cell(figure)
        mark = _BY_GAME_MARK if figure.key in self.marked else ""
        return self.value(figure), f"({self.interval(figure)}){mark}"


def interval_kind(means: Means) -> str:
    """Say what the intervals are, as the end of a sentence."""
    clusters = set(means.clusters.values()) or {means.rows.options.cluster or BY_PLAYER}
    if len(clusters) > 1:
        return f"95% intervals, clustered by player, or by game where marked {_BY_GAME_MARK}"
    return f"95% intervals, clustered by {clusters.pop()}"


def estimate_findings(means: Means) -> list[Finding]:
    overall, style = means.overall, _mean_style(means)
    rows = f"{size(overall)}{_only(means)}"
    if not overall.n:
        return [Finding("No row has a value.", "Loosen --only or the filters.")]
    if overall.note:
        reason = "The deeper analysis has none of these rows."
        return [Finding(f"There is too little data for the {_subject(means)}.", reason)]
    if means.never_varies:
        claim = f"{means.rows.expression} is {overall.value:g} in all {rows}."
        evidence = "With no other value, it has no interval. A condition's share always has one."
        return [Finding(claim, evidence)]
    evidence = f"That is over {rows}."
    if means.clusters.get(overall.key) == BY_GAME:
        evidence += " It describes these players, and not players in general."
    claim = f"The {_subject(means)} is {style.prose(overall)}."
    findings = [Finding(claim, evidence, (("it", overall, style),))]
    differences = [f for f in means.table.where(statistic="mean_difference") if f.low is not None]
    if len(differences) <= _MOST_SENTENCES:
        findings += (_difference_finding(means, figure) for figure in differences)
    if len(slopes := means.table.where(statistic="slope")) <= _MOST_SENTENCES:
        findings += (_slope_finding(means, figure) for figure in slopes)
    return findings


def estimate_caveats(means: Means) -> Iterator[str]:
    options = means.rows.options
    if means.rows_without_value:
        yield (
            f"The expression{' or --slope' if options.slope else ''} is NULL for "
            f"{counted(means.rows_without_value, means.overall.unit)}, which are left out."
        )
    if means.uncompared_rows:
        reason = (
            "differences. Their stratum is NULL, or it lacks either the first group or all others"
        )
        if options.slope:
            reason = f"slope. Their stratum is NULL, or it has only one value of {options.slope}"
        yield (
            f"{means.uncompared_rows:,} of {size(means.overall)} had nothing to be compared with, "
            f"and are left out of the {reason}."
        )
    elif options.adjust_for:
        yield f"0 of {size(means.overall)} had nothing to be compared with."
    yield from _on_clusters(means)
    has_bare_values = any(f.value is not None and f.low is None for f in means.table.figures)
    if has_bare_values and not means.never_varies:
        yield _what_an_interval_needs(means)


def plan_caveats(pilot: Means) -> Iterator[str]:
    if BY_GAME in pilot.clusters.values():
        yield (
            "Where the pilot's intervals are clustered by game, the projection is instead for more "
            "games of the same players."
        )


def _on_clusters(means: Means) -> Iterator[str]:
    clusters = set(means.clusters.values())
    if BY_GAME in clusters:
        which = "The intervals"
        if len(clusters) > 1:
            which += f" that are marked {_BY_GAME_MARK}, or have `game` in the column `cluster`,"
        why = "" if means.rows.options.cluster else ", as there are too few players or opponents"
        yield (
            f"{which} are clustered by game{why}. Such a result describes those players against "
            "those opponents. It does not say how much other players would differ."
        )
    if BY_PLAYER not in clusters:
        return
    if means.has_subjects:
        yield (
            "Where all of a group's rows are one player's, its figure describes that player, and "
            "an interval by player treats only the opponents as a sample."
        )
    if MIN_PLAYERS <= means.groups < _GROUPS_OF_200_PLAYERS:
        yield "With under about 200 players, intervals can be too narrow. Read them as 90%."
    is_by_player = means.clusters.get(means.overall.key) == BY_PLAYER
    if means.busiest_share >= DOMINANT_SHARE and is_by_player and not means.has_subjects:
        yield (
            f"About {means.busiest_share:.0%} of the rows are from one player's games. Intervals "
            "are wide where a few players dominate."
        )


def _what_an_interval_needs(means: Means) -> str:
    options = means.rows.options
    needs, cure = f"{MIN_CLUSTERS} games", ""
    if options.cluster == BY_PLAYER:
        people = "different opponents" if options.study.filters.players else "players"
        needs, cure = f"{MIN_PLAYERS} {people}", " For these players alone, give --cluster game."
    elif options.cluster_expression:
        needs = f"{MIN_CLUSTERS} values of {options.cluster}"
    among = " under the deeper analysis" if options.study.correct_with else ""
    return f"An interval needs about {needs}{among}, and must not rest on one or two of them.{cure}"


def estimate_section(means: Means) -> Section:
    options, style = means.rows.options, _mean_style(means)
    difference = "adjusted difference" if options.adjust_for else "difference"
    columns = {
        "mean": ("share" if means.rows.is_share else "mean", style),
        "mean_difference": (difference, _change_style(style)),
        "slope": ("slope", _slope_style(means)),
        "slope_difference": ("difference of slopes", _slope_style(means)),
    }
    by_level = [f for f in means.table.figures if f.split != ALL and not means.never_varies]
    grid = grid_of_statistics("", by_level, lambda figure: _short(figure.level), columns)
    explanation = f"Each difference is from the first group, {next(iter(means.levels), '')}."
    if options.slope:
        explanation += f" A slope is the change for each unit of {options.slope}."
    if options.adjust_for:
        explanation += f" It compares rows with the same {_strata(means)}."
    title = f"By {', '.join(options.by)}"
    return Section(means.table.name, title, explanation, [grid] if grid.rows else [])


def estimate_chart(means: Means) -> Chart | None:
    """Draw the slopes, else the adjusted differences, else the means. None if there are none."""
    options, is_share = means.rows.options, means.rows.is_share
    statistic = "slope" if options.slope else "mean_difference" if options.adjust_for else "mean"
    split = ", ".join(options.by) or ALL
    figures = means.table.where(statistic=statistic, split=split, note=None)
    if not figures:
        return None
    series_names = {values[1:] for values in means.levels.values()}
    places_of = {}  # each level's series, and its place on the axis
    for level, (first, *rest) in means.levels.items():
        is_split = len(series_names) <= _MOST_SERIES
        places_of[level] = (", ".join(rest), first) if is_split else ("", level)
    series: dict[str, dict[str, Figure]] = {}
    for figure in figures:
        name, place = places_of[figure.level]
        series.setdefault(printable(name), {})[printable(place)] = figure
    shown = {place for points in series.values() for place in points}
    places = [p for p in dict.fromkeys(printable(p) for _, p in places_of.values()) if p in shown]
    title = f"The {_subject(means)}{_only(means)}"
    if options.adjust_for:
        title += f", adjusted for {_strata(means)}"
    value_label = "Share (%)" if is_share else "Mean"
    if statistic != "mean":
        change = "Change for each unit of" if options.slope else "Difference from"
        value_label = f"{change} {figures[0].versus}{' (points)' if is_share else ''}"
    place_label = split if len(series_names) > _MOST_SERIES else next(iter(options.by), "")
    clusters = sorted({means.clusters[f.key] for f in figures if f.low is not None}, reverse=True)
    lines = f" Lines give 95% intervals, clustered by {' or '.join(clusters)}." if clusters else ""
    return Chart(
        printable(title),
        printable(f"Each point is {numbers.sizes(figures)}.{lines}"),
        series,
        places,
        value_label=printable(value_label),
        place_label=printable(place_label),
        scale=_mean_style(means).scale,
        horizontal=not all(map(_is_number, places)),
        reference=None if statistic == "mean" else (0, ""),
    )


def _difference_finding(means: Means, difference: Figure) -> Finding:
    style = _change_style(_mean_style(means))
    degree = {1: "higher", 0: "not clearly higher or lower", -1: "lower"}[direction(difference)]
    claim = f"Where {difference.split} is {difference.level}, it is {degree} than where it is "
    claim += f"{difference.versus}."
    evidence = f"The difference is {style.prose(difference)}{_points(means)}{_among(means)}."
    return Finding(claim, evidence, (("the difference", difference, style),))


def _slope_finding(means: Means, slope: Figure) -> Finding:
    style, x = _slope_style(means), slope.versus
    where = "" if slope.split == ALL else f" where {slope.split} is {slope.level}"
    if slope.note:
        rows = "rows of the deeper analysis" if slope.n else "rows"
        return Finding(f"There is no slope{where}.", f"No {rows}{_among(means)} differ in {x}.")
    trend = {1: "rises", 0: "does not clearly rise or fall", -1: "falls"}[direction(slope)]
    if slope.low is None:
        trend = "may or may not change"
    evidence = (
        f"The slope is {style.prose(slope)}{_points(means)} for each unit of {x}{_among(means)}."
    )
    return Finding(f"It {trend} with {x}{where}.", evidence, (("the slope", slope, style),))


def _subject(means: Means) -> str:
    if means.rows.is_share:
        return f"share of {plural(means.overall.unit)} with {means.rows.expression}"
    return f"mean of {means.rows.expression}"


def _only(means: Means) -> str:
    return f" where {means.rows.options.only}" if means.rows.options.only else ""


def _strata(means: Means) -> str:
    return " and ".join(means.rows.options.adjust_for)


def _among(means: Means) -> str:
    return f" among rows with the same {_strata(means)}" if means.rows.options.adjust_for else ""


def _points(means: Means) -> str:
    return " points" if means.rows.is_share else ""


def _mean_style(means: Means) -> Style:
    return _style(means, (f for f in means.table.figures if f.statistic.startswith("mean")))


def _slope_style(means: Means) -> Style:
    return _change_style(_style(means, means.table.where(statistic="slope")))


def _style(means: Means, figures: Iterable[Figure]) -> Style:
    """Choose enough decimals for the narrowest interval, or else for the largest value."""
    scale, suffix = (100, "%") if means.rows.is_share else (1, "")
    margins, largest = [], 0.0
    for figure in figures:
        largest = max(largest, abs(figure.value or 0))
        if figure.low is not None and figure.high is not None and figure.high > figure.low:
            margins.append((figure.high - figure.low) / 2)
    decimals = numbers.style_for(scale * min(margins, default=largest / 10)).decimals
    by_game = frozenset(key for key, cluster in means.clusters.items() if cluster == BY_GAME)
    marked = by_game if len(by_game) < len(means.clusters) else frozenset()
    return _Style(decimals, scale, suffix, marked=marked)


def _change_style(style: Style) -> Style:
    return replace(style, suffix="", signed=True)


def _short(level: str) -> str:
    text = printable(level)
    return text if len(text) <= _LABEL_LENGTH else f"{text[: _LABEL_LENGTH - 1]}…"


def _is_number(text: str) -> bool:
    return text.lstrip("-").replace(".", "", 1).isdigit()
