"""The entry of `--plan`, which `compare` and `estimate` call."""

from collections.abc import Callable, Sequence

from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.studies.plan.options import PlanOptions
from plymill.studies.plan.planning import plan_study
from plymill.studies.plan.text import plan_caveats, plan_findings, plan_section
from plymill.studies.render.results import Results, results_of
from plymill.studies.selection.provenance import Provenance
from plymill.studies.selection.study import Study


def planned(
    study: Study,
    provenance: Provenance,
    options: PlanOptions,
    figures_of: Callable[[Estimator], Sequence[Figure]],
    caveats: Sequence[str] = (),
) -> Results:
    """Project the figures that `figures_of` computes. The plan is for the first of them."""
    plan = plan_study(study, options, figures_of)
    return results_of(
        provenance,
        plan_findings(plan, provenance),
        [*plan_caveats(plan), *caveats],
        {"plan": plan.rows()},
        [plan_section(plan)],
    )
