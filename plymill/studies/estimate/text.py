"""The result of `plymill estimate` as sentences, a small table and a chart."""

from collections.abc import Iterator
from dataclasses import replace

from plymill.base.plaintext import counted, plural, printable
from plymill.statistics.bands import ALL
from plymill.statistics.figures import Figure
from plymill.statistics.jackknife import GROUPS, MIN_PLAYERS
from plymill.studies.estimate.means import Means
from plymill.studies.render import numbers
from plymill.studies.render.charts import Chart
from plymill.studies.render.finding import Finding
from plymill.studies.render.grids import grid_of_statistics
from plymill.studies.render.numbers import Style, direction, size
from plymill.studies.render.sections import Section
from plymill.studies.selection.caveats import DOMINANT_SHARE

_MOST_SENTENCES = 3  # about differences; the table has the others
_MOST_SERIES = 7  # as there are colours
_LABEL_LENGTH = 40
_GROUPS_OF_200_PLAYERS = GROUPS * (1 - (1 - 1 / GROUPS) ** 200)  # as they are hashed at random


def estimate_findings(means: Means) -> list[Finding]:
    overall, style = means.overall, _style(means)
    if not overall.n:
        return [Finding("No row has a value.", "Loosen --only or the filters.")]
    if overall.note:
        people = (
            f"games against {MIN_PLAYERS} different opponents"
            if means.has_named_players
            else f"{MIN_PLAYERS} players"
        )
        needs = f"It needs {people}, and must not rest on the games of one or two."
        findings = [Finding(f"There is too little data for the {_subject(means)}.", needs)]
    elif overall.low is None:
        rows = f"{size(overall)}{_only(means)}"
        claim = f"{means.expression} is {overall.value:g} in all {rows}."
        evidence = "With no other value, it has no interval. A condition's share always has one."
        return [Finding(claim, evidence)]
    else:
        claim = f"The {_subject(means)} is {style.prose(overall)}."
        evidence = f"That is over {size(overall)}{_only(means)}."
        findings = [Finding(claim, evidence, (("it", overall, style),))]
    differences = means.table.where(statistic="mean_difference", note=None)
    if len(differences) <= _MOST_SENTENCES:
        findings += (_difference_finding(means, figure) for figure in differences)
    return findings


def estimate_caveats(means: Means) -> Iterator[str]:
    unit = means.overall.unit
    if means.rows_without_value:
        yield (
            f"The expression is NULL for {counted(means.rows_without_value, unit)}, which are "
            "left out."
        )
    if means.options.adjust_for and not means.uncompared_rows:
        yield f"0 of {size(means.overall)} had nothing to be compared with."
    elif means.options.adjust_for:
        yield (
            f"{means.uncompared_rows:,} of {size(means.overall)} had nothing to be compared with, "
            "and are left out of the differences. Their stratum is NULL, or it lacks either the "
            "first group or all others."
        )
    if means.subjects:
        yield (
            "Where all of a group's rows are one player's, its figure describes that player, and "
            "the interval treats only the opponents as a sample."
        )
    if MIN_PLAYERS <= means.player_groups < _GROUPS_OF_200_PLAYERS:
        yield "With under about 200 players, intervals can be too narrow. Read them as 90%."
    if means.busiest_share >= DOMINANT_SHARE and not means.overall.note:
        yield (
            f"About {means.busiest_share:.0%} of the rows are from one player's games. Intervals "
            "are wide where a few players dominate."
        )


def estimate_section(means: Means) -> Section:
    style = _style(means)
    columns = {
        "mean": ("share" if means.is_share else "mean", style),
        "mean_difference": (_difference_name(means), _difference_style(style)),
    }
    never_varies = means.overall.value is not None and means.overall.low is None
    by_level = [f for f in means.table.figures if f.split != ALL and not never_varies]
    grid = grid_of_statistics("", by_level, lambda figure: _short(figure.level), columns)
    explanation = f"Each difference is from the first group, {next(iter(means.levels), '')}."
    if means.options.adjust_for:
        explanation += f" It compares rows with the same {_strata(means)}."
    title = f"By {', '.join(means.options.by)}"
    return Section(means.table.name, title, explanation, [grid] if grid.rows else [])


def estimate_chart(means: Means) -> Chart | None:
    """Of the differences if they are adjusted, and else of the means. None if all are withheld."""
    options, style = means.options, _style(means)
    statistic = "mean_difference" if options.adjust_for else "mean"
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
    value_label = "Share (%)" if means.is_share else "Mean"
    if options.adjust_for:
        title += f", adjusted for {_strata(means)}"
        value_label = f"Difference from {figures[0].versus}{' (points)' if means.is_share else ''}"
    place_label = split if len(series_names) > _MOST_SERIES else next(iter(options.by), "")
    return Chart(
        printable(title),
        f"Each point is {numbers.sizes(figures)}. Lines give 95% intervals, clustered by player.",
        series,
        places,
        value_label=printable(value_label),
        place_label=printable(place_label),
        scale=style.scale,
        horizontal=not all(map(_is_number, places)),
        reference=(0, "") if options.adjust_for else None,
    )


def _difference_finding(means: Means, difference: Figure) -> Finding:
    style = _difference_style(_style(means))
    degree = {1: "higher", 0: "not clearly higher or lower", -1: "lower"}[direction(difference)]
    claim = f"Where {difference.split} is {difference.level}, it is {degree} than where it is "
    claim += f"{difference.versus}."
    evidence = f"The difference is {style.prose(difference)}{' points' if means.is_share else ''}"
    if means.options.adjust_for:
        evidence += f" among rows with the same {_strata(means)}"
    return Finding(claim, f"{evidence}.", (("the difference", difference, style),))


def _subject(means: Means) -> str:
    if means.is_share:
        return f"share of {plural(means.overall.unit)} with {means.expression}"
    return f"mean of {means.expression}"


def _only(means: Means) -> str:
    return f" where {means.options.only}" if means.options.only else ""


def _strata(means: Means) -> str:
    return " and ".join(means.options.adjust_for)


def _difference_name(means: Means) -> str:
    return "adjusted difference" if means.options.adjust_for else "difference"


def _style(means: Means) -> Style:
    """With enough decimals for the narrowest interval."""
    scale, suffix = (100, "%") if means.is_share else (1, "")
    margins = [
        scale * (figure.high - figure.low) / 2
        for figure in means.table.figures
        if figure.low is not None and figure.high is not None and figure.high > figure.low
    ]
    return replace(numbers.style_for(min(margins, default=0)), scale=scale, suffix=suffix)


def _difference_style(style: Style) -> Style:
    return replace(style, suffix="", signed=True)


def _short(level: str) -> str:
    text = printable(level)
    return text if len(text) <= _LABEL_LENGTH else f"{text[: _LABEL_LENGTH - 1]}…"


def _is_number(text: str) -> bool:
    return text.lstrip("-").replace(".", "", 1).isdigit()
