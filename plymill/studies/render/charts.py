"""The report's charts. Each is one panel as wide as a phone, so its text never shrinks."""

from __future__ import annotations

import abc
import base64
import functools
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from plymill.statistics.figures import Figure
from plymill.studies.render.grids import Label
from plymill.studies.render.numbers import WHAT_A_FIGURE_NEEDS, level, sizes

# matplotlib is slow to import, and the terminal shows no charts. So it is imported only to draw.
if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

Floats = np.typing.NDArray[np.float64]

# Okabe and Ito's colours, which colour-blind readers tell apart; the markers serve in grey print.
_COLORS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^vPX"
# A speed, a player or their peers look the same in every chart, whichever others have data.
_SPEEDS = (
    "bullet",
    "blitz",
    "rapid",
    "classical",
    "correspondence",
    "ultrabullet",
    "unknown speed",
)
_FIXED_LOOKS = {name: number for number, name in enumerate(_SPEEDS)} | {"player": 0, "peers": 1}
_INK, _FAINT = "#333333", "#e4e4e4"
_INCHES, _INCHES_ALONE = (4.0, 2.9), (6.0, 3.4)
_DOTS_PER_INCH, _SVG_DOTS_PER_INCH = 200, 72
_LOOK = {
    "font.size": 8,
    "axes.edgecolor": "#999999",
    "axes.labelcolor": _INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.color": _INK,
    "ytick.color": _INK,
    "legend.frameon": False,
    "text.parse_math": False,  # a name may have dollar signs
    "svg.hashsalt": "plymill",  # the same ids, and so the same file, every time
}


@dataclass(frozen=True)
class Picture(abc.ABC):
    title: str
    caption: str

    @functools.cached_property
    def svg(self) -> bytes:
        return self._drawn("svg", has_title=False)

    def image(self, image_format: str) -> bytes:
        """SVG or PNG that stands alone, with its title and caption."""
        return self._drawn(image_format, has_title=True)

    def _drawn(self, image_format: str, *, has_title: bool) -> bytes:
        import matplotlib.figure
        import matplotlib.style

        # The user's own matplotlibrc must not restyle the report.
        with matplotlib.style.context(["default", _LOOK]):
            inches = _INCHES_ALONE if has_title else _INCHES
            canvas = matplotlib.figure.Figure(figsize=inches, layout="constrained")
            axes = canvas.subplots()
            self._paint(canvas, axes)
            if has_title:
                canvas.set_figheight(max(canvas.get_figheight() + 0.6, 3))
                axes.set_title(self.title, loc="left", wrap=True)
                canvas.supxlabel(self.caption, fontsize="small", color=_INK)
            if image_format == "svg":
                _lay_out_for_svg(canvas)
            stream = io.BytesIO()
            metadata = {"Date": None, "Creator": None} if image_format == "svg" else {}
            canvas.savefig(stream, format=image_format, metadata=metadata, dpi=_DOTS_PER_INCH)
        return stream.getvalue()

    def address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"

    @abc.abstractmethod
    def _paint(self, canvas: Canvas, axes: Axes) -> None: ...


def _lay_out_for_svg(canvas: Canvas) -> None:
    """Fix the layout now. `savefig` would otherwise draw everything twice."""
    from matplotlib.backends.backend_svg import FigureCanvasSVG

    FigureCanvasSVG(canvas)
    canvas.set_dpi(_SVG_DOTS_PER_INCH)
    if engine := canvas.get_layout_engine():
        engine.execute(canvas)
    canvas.set_layout_engine(None)


@dataclass(frozen=True, eq=False)
class Histogram(Picture):
    label: str
    edges: Floats
    percents: Floats

    def _paint(self, canvas: Canvas, axes: Axes) -> None:
        axes.stairs(self.percents, self.edges, fill=True, color=_COLORS[1], alpha=0.85)
        axes.set(xlabel=self.label, ylabel="Player-games (%)", xlim=self.edges[[0, -1]])
        axes.yaxis.grid(color=_FAINT)


@dataclass(frozen=True, eq=False)
class Density(Picture):
    x: Histogram
    y: Histogram
    percents: Floats  # by x, then y

    def _paint(self, canvas: Canvas, axes: Axes) -> None:
        from matplotlib.colors import PowerNorm

        bins = np.ma.masked_equal(self.percents.T, 0)
        extent = (*self.x.edges[[0, -1]], *self.y.edges[[0, -1]])
        image = axes.imshow(
            bins,
            "YlGnBu",
            PowerNorm(0.5, 0),
            aspect="auto",
            origin="lower",
            extent=extent,
            interpolation="none",
        )
        canvas.colorbar(image, label="Player-games (%)").outline.set_visible(False)
        axes.set(xlabel=self.x.label, ylabel=self.y.label)


@dataclass(frozen=True)
class Chart(Picture):
    """Estimates with their intervals, at named places along one axis."""

    series: Mapping[str, Mapping[str, Figure]]  # by name, then by place
    places: Sequence[str]
    value_label: str
    place_label: str = ""
    scale: float = 1
    horizontal: bool = False  # places are a list of things, not steps along a scale
    bars: bool = False
    from_zero: bool = False
    reference: tuple[float, str] | None = None
    bands: Mapping[str, tuple[Figure, Figure]] = field(default_factory=dict)  # by place

    def _paint(self, canvas: Canvas, axes: Axes) -> None:
        if self.horizontal:
            canvas.set_figheight(max(2.3, 0.3 * len(self.places)))
        self._draw(axes)
        self._frame(axes)
        if axes.get_legend_handles_labels()[1]:
            canvas.legend(loc="outside upper left", ncols=3, columnspacing=1, handletextpad=0.4)

    def _scaled(self, figures: Sequence[Figure], end: str) -> list[float]:
        """NaN, which is not drawn, for the ends of a figure that has no interval."""
        ends = (getattr(figure, end) for figure in figures)
        return [np.nan if value is None else value * self.scale for value in ends]

    def _draw(self, axes: Axes) -> None:
        if self.bands:
            lows, highs = (self._scaled(e, "value") for e in zip(*self.bands.values(), strict=True))
            spots = [self.places.index(place) for place in self.bands]
            axes.fill_between(spots, lows, highs, color="#cfe3f1", lw=0, label="middle 80%")
        for number, (name, points) in enumerate(self.series.items()):
            # The series stand side by side at each place, so that they do not hide one another.
            gap = 0.26 if self.bars or (self.horizontal and len(self.series) == 2) else 0.08
            offset = (number - (len(self.series) - 1) / 2) * gap
            positions = [self.places.index(place) + offset for place in points]
            values, lows, highs = (
                self._scaled([*points.values()], e) for e in ("value", "low", "high")
            )
            look = _FIXED_LOOKS.get(name, number if len(self.series) > 1 else 1)
            color = _COLORS[look % len(_COLORS)]
            if self.bars:
                axes.bar(positions, values, 0.24, color=color, label=name)
                axes.vlines(positions, lows, highs, color=_INK, lw=1)
                continue
            whiskers = axes.hlines if self.horizontal else axes.vlines
            whiskers(positions, lows, highs, color=color, lw=1.1, alpha=0.75)
            # The line stops at a place without a point.
            line = np.full(len(self.places), np.nan)
            line[[self.places.index(place) for place in points]] = values
            steps = np.arange(len(self.places)) + offset
            axes.plot(
                *((line, steps) if self.horizontal else (steps, line)),
                color=color,
                marker=_MARKERS[look % len(_MARKERS) if name else 0],
                markersize=4,
                lw=0 if self.horizontal else 1.3,
                label=name,
            )

    def _frame(self, axes: Axes) -> None:
        values, places = (axes.xaxis, axes.yaxis) if self.horizontal else (axes.yaxis, axes.xaxis)
        values.set_label_text(self.value_label)
        values.grid(color=_FAINT)
        places.set_label_text(self.place_label)
        step = len(self.places) // 13 + 1
        places.set_ticks(range(0, len(self.places), step), self.places[::step])
        if self.horizontal:
            axes.set_ylim(len(self.places) - 0.5, -0.5)
            axes.tick_params(axis="y", length=0)
        else:
            axes.set_xlim(-0.5, len(self.places) - 0.5)
            if len(self.places) * (max(map(len, self.places)) + 1) > 48:
                for label in axes.get_xticklabels():
                    label.set(rotation=40, horizontalalignment="right", rotation_mode="anchor")
        if self.reference:
            value, name = self.reference
            line = axes.axvline if self.horizontal else axes.axhline
            line(value, color=_INK, lw=0.8, ls="--", label=name)
        if self.from_zero:
            axes.set_ylim(bottom=min(0, *axes.dataLim.intervaly))


@dataclass(frozen=True)
class MissingChart:
    title: str
    reason: str


def _why_missing(figures: Sequence[Figure], place: Label) -> str:
    places = set(map(place, figures))
    if not places:
        return "These games have no such data."
    if len(places) == 1:
        return f"A chart needs two points, and there is data only for {places.pop()}."
    if len({place(figure) for figure in figures if figure.uncorrected is not None}) > 1:
        return (
            "A chart needs two points, and the deeper search has too few games to correct that "
            "many. Grade more games with it, or leave out --correct-with."
        )
    return f"A chart needs two points with enough data. {WHAT_A_FIGURE_NEEDS}"


def drawn(charts: Iterable[Picture | MissingChart]) -> list[Picture]:
    return [each for each in charts if isinstance(each, Picture)]


def notes_on_missing(charts: Iterable[Picture | MissingChart]) -> list[str]:
    """Say which charts are not drawn, with a note for each reason."""
    titles: dict[str, list[str]] = {}
    for each in charts:
        if isinstance(each, MissingChart):
            titles.setdefault(each.reason, []).append(f"“{each.title}”")
    return [f"Not drawn: {', '.join(names)}. {reason}" for reason, names in titles.items()]


def chart(
    title: str,
    figures: Iterable[Figure],
    series: Label = lambda _: "",
    place: Label = level,
    **options: Any,
) -> Chart | MissingChart:
    """Make a chart, if there is enough data at two places. `options` are fields of `Chart`."""
    every = list(figures)
    known = [figure for figure in every if not figure.note]
    shown = set(map(place, known))
    if len(shown) < 2:
        return MissingChart(title, _why_missing(every, place))
    in_order = sorted(every, key=lambda figure: figure.level_low or 0)
    places = list(dict.fromkeys(map(place, in_order)))
    # A sparse place between two others stays on the axis, or they would look like neighbours.
    places = places[min(map(places.index, shown)) : max(map(places.index, shown)) + 1]
    points: dict[str, dict[str, Figure]] = {}
    for figure in sorted(known, key=lambda figure: places.index(place(figure))):
        points.setdefault(series(figure), {})[place(figure)] = figure
    ordered = {name: points[name] for name in dict.fromkeys(map(series, every)) if name in points}
    caption = f"Each point is {sizes(known)}."
    if len(known) < len(every):
        caption += " Points with too few games or players are left out."
    return Chart(title, caption, ordered, places, **options)
