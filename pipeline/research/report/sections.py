"""The figures arranged as small tables for a reader, the same in the terminal and the report."""

from collections.abc import Iterable
from dataclasses import dataclass

from plymill.pipeline.research.report import numbers
from plymill.pipeline.research.report.folding import folded
from plymill.pipeline.research.report.grids import Grid, grid, grid_of_statistics
from plymill.pipeline.research.report.numbers import Style, level, subset
from plymill.pipeline.research.statistics.bands import ALL
from plymill.pipeline.research.statistics.calibration import Calibration
from plymill.pipeline.research.statistics.comparison import Comparison
from plymill.pipeline.research.statistics.figures import Figure
from plymill.pipeline.research.statistics.metrics import ACPL
from plymill.pipeline.research.statistics.moves import LOSS_TOLERANCE_PERCENT
from plymill.pipeline.research.statistics.reliability import TARGET
from plymill.schemas.method import ERROR_LABELS


@dataclass(frozen=True)
class Section:
    table: str
    title: str
    explanation: str
    arranged: list[Grid]

    @property
    def grids(self) -> list[Grid]:
        """Those with enough data for a figure."""
        return [each for each in self.arranged if each.rows]


def _place(figure: Figure) -> str:
    if figure.split == "games":
        return "over " + numbers.counted(int(figure.level), "game")
    named = [name for name in (subset(figure), level(figure)) if name != ALL]
    return " ".join(named) or ALL


def _on_one_scale(figures: Iterable[Figure]) -> list[Figure]:
    """Without the rating bands that pool speeds, whose ratings are different scales."""
    return [f for f in figures if f.split != "rating" or f.subset != ALL]


def comparison_sections(comparison: Comparison) -> list[Section]:
    comparison = folded(comparison)
    return [
        *_player_sections(comparison),
        *_agreement_sections(comparison),
        _site_section(comparison),
        *_move_sections(comparison),
    ]


def _site_section(comparison: Comparison) -> Section:
    labels = {m.column: m.label for m in comparison.metrics} | {"site_accuracy": "the site's own"}
    figures = comparison.tables["site_accuracy"].figures
    columns = {
        "mean": ("mean", numbers.SCORE),
        "pearson": ("Pearson", numbers.CORRELATION),
        "mean_difference": ("ours minus theirs", numbers.CHANGE),
        "mean_distance": ("mean distance", numbers.SCORE),
    }
    return Section(
        "site_accuracy",
        "The sites' own accuracy",
        "On the player-games whose source states an accuracy, which the site computed from its "
        "own search. Somebody asked for each of those analyses, so they are not a random sample.",
        [
            grid_of_statistics(
                f"Beside {site}'s",
                (figure for figure in figures if figure.subset == site),
                lambda figure: labels[figure.metric or ""],
                columns,
            )
            for site in dict.fromkeys(figure.subset for figure in figures)
        ],
    )


def _by_metric(comparison: Comparison, title: str, figures: Iterable[Figure], style: Style) -> Grid:
    labels = {metric.column: metric.label for metric in comparison.metrics}
    return grid(title, figures, _place, lambda f: labels[f.metric or ""], lambda _: style)


def _player_sections(comparison: Comparison) -> list[Section]:
    def summary(title: str, table: str, statistic: str, style: Style, **where: str) -> Grid:
        figures = comparison.tables[table].where(statistic=statistic, **where)
        # Figures by number of games are shown for all speeds together.
        shown = (f for f in figures if f.subset == ALL or f.split != "games")
        return _by_metric(comparison, title, shown, style)

    def contest(title: str, table: str, statistic: str, style: Style, change: Style) -> list[Grid]:
        paired = "The same, minus ACPL's (paired)"
        return [
            summary(title, table, statistic, style),
            summary(paired, table, f"{statistic}_difference", change, versus="acpl"),
        ]

    shares = (numbers.PERCENT, numbers.POINTS)
    correlations = (numbers.CORRELATION, numbers.CORRELATION_CHANGE)
    return [
        Section(
            "tracking",
            "Tracking rating",
            "Within a speed, a line from a metric's rank to rating is fitted on four fifths of the "
            "players and tested on the rest, five times over. This is done for single games, then "
            "for each player's mean over several, where a player counts once at each speed. "
            "Correlations are signed so that more is better.",
            [
                *contest("Variance in rating explained", "tracking", "held_out_r2", *shares),
                summary(
                    "Rank correlation with rating", "tracking", "spearman", numbers.CORRELATION
                ),
            ],
        ),
        Section(
            "reliability",
            "Reliability",
            "A player's games at one speed are cut into two random halves. The more closely the "
            "halves' means agree across players, the fewer games a trustworthy score needs.",
            [
                *contest("Correlation of the halves", "reliability", "split_half", *correlations),
                summary(
                    f"Games needed to reach {TARGET}", "reliability", "games_needed", numbers.COUNT
                ),
            ],
        ),
        Section(
            "winners",
            "Siding with the winner",
            "Every metric comes from the same moves that decide the game, so siding with the "
            "winner shows what a metric rewards, not that it is right.",
            contest(
                "Decisive games won by the better score", "winners", "better_side_wins", *shares
            ),
        ),
    ]


def _agreement_sections(comparison: Comparison) -> list[Section]:
    tables, rival = comparison.tables, comparison.rival
    labels = {
        metric.column: metric.label.removesuffix(" accuracy") for metric in comparison.metrics
    }
    against_acpl = {"metric": rival.column, "versus": "acpl"}

    def pair(figure: Figure) -> str:
        return f"{labels[figure.versus or '']} and {labels[figure.metric or '']}"

    def circumstance(figure: Figure) -> str:
        return f"{level(figure)} {'plies' if figure.split == 'plies' else 'decided'}"

    correlations = {name: (name.title(), Style(3)) for name in ("pearson", "spearman")}
    spread = {name: (name, numbers.SCORE) for name in ("sd", "p10", "median", "p90")}
    opposed = {"opposite_verdicts": ("share", numbers.PERCENT)}
    gaps = {
        "percentile_distance": ("mean distance", numbers.SCORE),
        "percentile_gap": ("mean shift", numbers.CHANGE),
    }
    means = _on_one_scale(tables["distributions"].where(statistic="mean"))
    by_rating = [figure for figure in means if figure.split == "rating"]
    others = [figure for figure in means if figure.split != "rating"]
    split = [f for f in tables["disagreement"].where(**against_acpl) if f.split != ALL]
    return [
        Section(
            "correlations",
            "Agreement between the metrics",
            "ACPL and a loss index fall as play improves, while an accuracy rises.",
            [grid_of_statistics("Correlation", tables["correlations"].figures, pair, correlations)],
        ),
        Section(
            "spread",
            "The spread at a given ACPL",
            "If one metric only rescaled the other, one ACPL would give one score.",
            [
                grid_of_statistics(
                    f"{rival.label} by ACPL",
                    tables["spread"].where(metric=rival.column),
                    lambda figure: f"ACPL {level(figure)}",
                    spread,
                )
            ],
        ),
        Section(
            "disagreement",
            "Where they disagree",
            "Two metrics disagree when they name opposite sides as having played better. A shift "
            "is how many percentiles higher a metric places a player-game than ACPL does. A "
            "position is decided when one side's win percent is 90 or more.",
            [
                grid_of_statistics(
                    "Opposite verdicts", tables["disagreement"].where(split=ALL), pair, opposed
                ),
                grid_of_statistics(
                    f"Opposite verdicts of ACPL and {rival.label}", split, circumstance, opposed
                ),
                grid_of_statistics(
                    f"Percentiles between ACPL and {rival.label}", split, circumstance, gaps
                ),
            ],
        ),
        Section(
            "distributions",
            "Distributions",
            "Game scores by speed, by month, and by the player's rating within a speed, since each "
            "speed has its own ratings.",
            [
                _by_metric(comparison, "Mean", others, numbers.SCORE),
                _by_metric(comparison, "Mean by rating", by_rating, numbers.SCORE),
                *(
                    grid_of_statistics(
                        f"Spread of {metric.label}",
                        (
                            f
                            for f in tables["distributions"].where(metric=metric.column)
                            if f.split in (ALL, "speed")
                        ),
                        _place,
                        spread,
                    )
                    for metric in (ACPL, rival)
                ),
            ],
        ),
    ]


def _move_sections(comparison: Comparison) -> list[Section]:
    tables, method = comparison.tables, comparison.move_method
    measure = method.move.measure.replace("_", " ")
    rates = {f"{label}_rate": (label, numbers.PERCENT) for label in ERROR_LABELS}
    labelled = {"metric": comparison.labeller, "subset": ALL}
    share = f"Share of moves that {comparison.labeller} labels"
    losses = tables["equal_losses"].where(metric=method.name, subset="100 cp")
    return [
        Section(
            "phases",
            "Scores by phase",
            "Each phase of Lichess's division is scored as a game of its own. A method that counts "
            "none of a phase's moves gives it no score, so n may differ between the metrics.",
            [
                _by_metric(
                    comparison, "Mean", tables["phases"].where(statistic="mean"), numbers.SCORE
                )
            ],
        ),
        Section(
            "errors_by_phase",
            "Mistakes by phase",
            "Labels rest on win percent, so few moves in a decided position can earn one.",
            [grid_of_statistics(share, tables["errors_by_phase"].where(**labelled), level, rates)],
        ),
        Section(
            "errors_by_clock",
            "Mistakes by time left",
            "By the seconds on the mover's clock before the move. Time runs short late in a game, "
            "and in hard positions, so this proves no cause. The rates pool all speeds. The excess "
            "is in points of blunder rate, against other moves at the same speed.",
            [
                grid_of_statistics(
                    share,
                    tables["errors_by_clock"].where(**labelled),
                    lambda figure: f"{level(figure)} s",
                    rates | {"blunder_rate_excess": ("blunder excess", numbers.POINTS)},
                )
            ],
        ),
        Section(
            "equal_losses",
            "Equal losses, unequal scores",
            f"Moves that lost the same centipawns, to within {LOSS_TOLERANCE_PERCENT}%, by the "
            "mover's eval in pawns before the move. ACPL counts them alike.",
            [
                grid(
                    f"Mean {method.name} {measure}",
                    losses,
                    level,
                    lambda figure: f"losing {figure.subset}",
                    lambda _: numbers.SCORE,
                )
            ],
        ),
    ]


def calibration_sections(calibration: Calibration) -> list[Section]:
    fit = {
        "slope": ("slope", numbers.SLOPE),
        "slope_ratio": ("over published", numbers.CORRELATION),
        "held_out_brier_gain": ("Brier gain", numbers.BRIER_GAIN),
    }
    curve = {
        "observed_score": ("observed", numbers.PERCENT),
        "published_miss": ("published misses by", numbers.POINTS),
        "held_out_miss": ("fitted misses by", numbers.POINTS),
    }
    return [
        Section(
            "slopes",
            "The slope of the curve",
            "The curve gives White a score of 1 / (1 + exp(−slope × centipawns)). A gain is how "
            "much lower the squared error is with the fitted slope than with the published one, on "
            "games that the fit did not see. A game's rating is the mean of its players'.",
            [
                grid_of_statistics(
                    "Fit by speed and rating",
                    _on_one_scale(calibration.slopes.figures),
                    _place,
                    fit,
                )
            ],
        ),
        Section(
            "curve",
            "Evals against results",
            "White's real score by the eval in pawns, and how many points too high each curve puts "
            "it. The fitted curve is tested on held-out games.",
            [grid_of_statistics("White's score", calibration.curve.figures, level, curve)],
        ),
    ]
