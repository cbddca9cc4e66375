"""A sentence claims what its interval supports, and no more."""

import pytest

from plymill.pipeline.methods.catalog import built_in_methods
from plymill.pipeline.report import numbers
from plymill.pipeline.report.findings import comparison_findings
from plymill.pipeline.statistics.comparison import Comparison
from plymill.pipeline.statistics.figures import Figure, Table
from plymill.pipeline.statistics.jackknife import Estimate
from plymill.pipeline.statistics.metrics import metrics_of
from plymill.pipeline.statistics.sample import Seats
from plymill.schemas.studies import COMPARE_TABLES

ROWS = Figure("player-game", 1234)


def findings(difference, each=(0.1, 0.05, 0.15)):
    figures = ()
    for name in ("held_out_r2", "spearman"):
        figures += (
            ROWS.of(name, "acpl", Estimate(*each)),
            ROWS.of(name, "accuracy_lichess", Estimate(*each)),
            ROWS.of(f"{name}_difference", "accuracy_lichess", Estimate(*difference), "acpl"),
        )
    tables = {name: Table(name, figures * (name == "tracking"), "") for name in COMPARE_TABLES}
    methods = built_in_methods()
    return comparison_findings(
        Comparison(Seats(1234, 99, 99), metrics_of(methods), methods[0], tables, (), "")
    )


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


def test_no_winner_is_named_between_two_metrics_that_track_nothing():
    assert "clearly follows" in findings((0.02, 0.01, 0.03), each=(0, -0.02, 0.02))[0].claim


def test_a_claim_carries_its_interval_and_size_and_unanswered_questions_are_named():
    first, last = findings((-0.02, -0.03, -0.01))
    assert "−2.0 (−3.0 to −1.0) points, over 1,234 player-games" in first.evidence
    assert last.claim == "There is too little data for some questions."
    assert "errors in time trouble" in last.evidence
    assert "No move has a clock." in last.evidence


def test_a_lopsided_or_open_interval_is_not_written_with_plus_and_minus():
    lopsided, endless = (ROWS.of("", None, Estimate(20, 12, high)) for high in (60, None))
    assert not numbers.COUNT.is_centred(lopsided)
    assert not numbers.COUNT.is_centred(endless)
    assert numbers.COUNT.cell(endless, centred=False) == ("20", "(12, ∞)")
