"""Estimators over simulated games."""

from ops.benchmarks.simulated import workspace_of
from plymill.statistics.correction import PerSample
from plymill.statistics.estimator import Estimator


def estimator_of(*arguments, **options):
    return Estimator(PerSample(workspace_of(*arguments, **options)))
