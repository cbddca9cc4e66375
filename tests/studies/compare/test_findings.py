"""A sentence claims what its interval supports, and no more."""

import pytest

from plymill.pipeline.grading.catalog import built_in_methods
from plymill.statistics import bands
from plymill.statistics.figures import Figure, Table
from plymill.statistics.jackknife import Interval
from plymill.studies.compare.comparison import Comparison, Sides
from plymill.studies.compare.contents import comparison_sections, table_module
from plymill.studies.compare.findings import comparison_findings
from plymill.studies.compare.metrics import metrics_of
from plymill.studies.compare.options import FIGURE_TABLES
from plymill.studies.render import numbers
from plymill.studies.report.summary import summary

ROWS = Figure("player-game", 1234)
AHEAD = (0.02, 0.01, 0.03)
NOTHING = (0, -0.02, 0.02)
SOME = Interval(0.5, 0.4, 0.6)


def contest(rows, difference, each=(0.1, 0.05, 0.15)):
    for name in ("held_out_r2", "spearman"):
        yield rows.of(name, "acpl", Interval(*each))
        yield rows.of(name, "accuracy_lichess", Interval(*each))
        yield rows.of(f"{name}_difference", "accuracy_lichess", Interval(*difference), "acpl")


def comparison(**figures):
    tables = {name: Table(name, tuple(figures.get(name, ())), "") for name in FIGURE_TABLES}
    methods = built_in_methods()
    metrics = metrics_of(methods)
    return Comparison(Sides(1234, 99, 99, 20), metrics, methods[0], metrics[1], tables, (), "", "")


def findings(*estimates, **more):
    return comparison_findings(comparison(tracking=contest(ROWS, *estimates, **more)))


def over_games(players, **more):
    """The claim, given how many players have 5, 20 and 50 games."""
    rows = (Figure("player", n).at(bands.GAMES, games) for games, n in players.items())
    figures = [figure for each in rows for figure in contest(each, AHEAD, **more)]
    return comparison_findings(comparison(tracking=figures))[0].claim


@pytest.mark.parametrize(
    ("difference", "claim"),
    [
        ((0.02, 0.01, 0.03), "Lichess accuracy tracks rating better than ACPL"),
        ((-0.02, -0.03, -0.01), "ACPL tracks rating better than lichess accuracy"),
        ((0.02, -0.001, 0.041), "Neither ACPL nor lichess accuracy is clearly better"),
    ],
)
def test_one_metric_beats_another_only_if_the_paired_interval_says_so(difference, claim):
    assert findings(difference)[0].claim.startswith(claim)


@pytest.mark.parametrize(
    ("lead", "claim"),
    [
        (AHEAD, "skill tracks rating best: it explains 25.0%"),
        (NOTHING, "skill tracks rating best, though not clearly better than ACPL: it"),
    ],
)
def test_the_summary_names_the_best_metric_even_if_the_findings_are_about_another(lead, claim):
    skill = [
        *(ROWS.of(name, "skill", Interval(0.25, 0.2, 0.3)) for name in ("held_out_r2", "spearman")),
        ROWS.of("held_out_r2_difference", "skill", Interval(*lead), "acpl"),
    ]
    assert claim in summary(comparison(tracking=[*contest(ROWS, NOTHING), *skill]))[0]


@pytest.mark.parametrize(
    ("acpl", "accuracy", "claim"),
    [
        (0.75, 1.0, "Lichess accuracy is more the player's own"),
        (1.4, 1.9, "ACPL is more the player's own"),
        (1.0, 1.4, "ACPL is more the player's own"),
        (0.8, 1.25, "Neither"),
    ],
)
def test_the_own_share_that_is_nearer_to_one_is_the_better(acpl, accuracy, claim):
    figures = [
        ROWS.of(name + suffix, metric, Interval(value, value - 0.05, value + 0.05), versus)
        for name in ("own_share", "sides_correlation")
        for suffix, metric, value, versus in (
            ("", "acpl", acpl, None),
            ("", "accuracy_lichess", accuracy, None),
            ("_difference", "accuracy_lichess", accuracy - acpl, "acpl"),
        )
    ]
    assert comparison_findings(comparison(whose_play=figures))[0].claim.startswith(claim)


def test_no_winner_is_named_between_two_metrics_that_track_nothing():
    assert "clearly follows" in findings(AHEAD, each=NOTHING)[0].claim
    assert over_games({5: 300}, each=NOTHING).endswith("clearly follows rating over 5 games.")


def test_a_finding_does_not_lead_with_the_few_players_who_have_many_games():
    assert over_games({5: 300, 20: 120, 50: 25}).endswith("over 20 games.")
    assert over_games({5: 60, 20: 40, 50: 25}).endswith("over 5 games.")


def test_the_spread_is_quoted_at_the_weighted_median_acpl_whatever_the_bands_counts():
    spread = [
        Figure("player-game", n).at(bands.ACPL_BAND, band).of(name, "accuracy_lichess", SOME)
        for band, n in {3: 300, 4: 300, 5: 134, 15: 500}.items()
        for name in ("p10", "p90")
    ]
    rho = ROWS.of("spearman", "accuracy_lichess", SOME, "acpl")
    median = ROWS.of("median", "acpl", Interval(44, 41, 47))
    tables = {"correlations": [rho], "spread": spread, "distributions": [median]}
    assert "At a typical ACPL of 40–50" in comparison_findings(comparison(**tables))[0].evidence


def test_every_phase_is_reported():
    rates = [
        Figure("ply", 900).at(bands.PHASE, phase).of("blunder_rate", "lichess", Interval(r, 0, 1))
        for phase, r in enumerate((0.02, 0.07, 0.05))
    ]
    claim = comparison_findings(comparison(errors_by_phase=rates))[0].claim
    assert "2.0% of opening moves, 7.0% of middlegame moves and 5.0% of endgame" in claim


def test_an_unknown_speed_and_an_unknown_month_each_keep_their_row():
    means = [
        Figure("player-game", n).at(*place).of("mean", "acpl", SOME)
        for n, place in {70: (bands.SPEED, -1), 90: (bands.MONTH, "unknown")}.items()
    ]
    (section,) = (
        s for s in comparison_sections(comparison(distributions=means), has_charts=True) if s.grids
    )
    assert [(row.label, row.size) for row in section.grids[0].rows] == [
        ("unknown speed", "70 player-games"),
        ("unknown month", "90 player-games"),
    ]


@pytest.mark.parametrize(
    ("split", "key", "name", "typeset"),
    [
        (bands.EVAL, -100, "[-100,100)", "−1 to +1"),
        (bands.RATING, 1400, "[1400,1600)", "1400–1599"),
        (bands.DECIDED, 1, "[0.05,0.2)", "5–20%"),
        (bands.CLOCK, 6, "[300,inf)", "300+"),
    ],
)
def test_a_level_is_plain_for_scripts_and_typeset_for_readers(split, key, name, typeset):
    figure = ROWS.at(split, key)
    assert (figure.level, numbers.level(figure)) == (name, typeset)


def test_a_claim_carries_its_interval_and_size_and_unanswered_questions_are_named():
    first, last = findings((-0.02, -0.03, -0.01))
    assert "−2.0 (−3.0 to −1.0) points, over 1,234 player-games" in first.evidence
    assert last.claim == "There is too little data for some questions."
    assert "errors in time trouble" in last.evidence
    assert "No move has a clock." in last.evidence


def test_every_interval_is_written_with_its_two_ends():
    lopsided, endless = (ROWS.of("", None, Interval(20, 12, high)) for high in (60, None))
    assert numbers.COUNT.prose(lopsided) == "20 (12 to 60)"
    assert numbers.COUNT.cell(endless) == ("20", "(12 to ∞)")


def test_every_table_lays_out_its_own_figures():
    assert tuple(table_module(name).LAYOUT.table for name in FIGURE_TABLES) == FIGURE_TABLES
