"""The findings of a calibration as sentences."""

from plymill.base.plaintext import counted
from plymill.statistics.bands import ALL
from plymill.studies.calibrate.calibration import Calibration
from plymill.studies.render.finding import Finding
from plymill.studies.render.numbers import (
    BRIER_GAIN,
    SLOPE,
    WHAT_A_FIGURE_NEEDS,
    direction,
    level,
    size,
    subset,
)


def calibration_findings(calibration: Calibration) -> list[Finding]:
    method, slopes = calibration.method, calibration.slopes
    slope, gain = (
        slopes.known(statistic=name, subset=ALL, split=ALL)
        for name in ("slope", "held_out_brier_gain")
    )
    if not slope or not gain:
        needs = f"A fit needs games with results. {WHAT_A_FIGURE_NEEDS}"
        return [Finding("There is too little data to fit the centipawn-to-score curve.", needs)]
    published = method.curve.slope
    claims = {
        -1: f"An advantage wins less often here than {method.name}'s curve expects.",
        0: f"These results are consistent with {method.name}'s curve.",
        1: f"An advantage wins more often here than {method.name}'s curve expects.",
    }
    outcomes = {-1: "does worse", 0: "does not clearly do better", 1: "does better"}
    findings = [
        Finding(
            claims[direction(slope, published)],
            f"The slope that fits {size(slope)} is {SLOPE.prose(slope)} a centipawn, against the "
            f"published {SLOPE.number(published)}. On held-out games it "
            f"{outcomes[direction(gain)]}: the Brier score gains {BRIER_GAIN.prose(gain)}.",
            (("the slope", slope, SLOPE),),
        )
    ]
    gains = [
        figure
        for figure in slopes.where(statistic="held_out_brier_gain", split="rating")
        if figure.subset != ALL and not figure.note
    ]
    groups = f"{counted(len(gains), 'group')} by speed and rating"
    if better := sorted((f for f in gains if direction(f) > 0), key=lambda f: -(f.low or 0)):
        clearest = "; ".join(
            f"{subset(f)} at {level(f)}, {BRIER_GAIN.prose(f)} over {size(f)}" for f in better[:3]
        )
        claim = f"A slope fitted to the group beats the published one in {len(better)} of {groups}."
        chance = "By chance alone, about one group in forty would show such a gain."
        findings.append(Finding(claim, f"The clearest held-out gains: {clearest}. {chance}"))
    elif gains:
        claim = "No rating band within a speed clearly gains from a slope of its own."
        evidence = f"Of {groups} with enough data, none has a held-out gain clearly above zero."
        findings.append(Finding(claim, evidence))
    return findings
