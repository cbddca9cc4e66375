"""The options of `plymill fit`."""

from typing import Annotated

import msgspec

from plymill.base.errors import UsageError
from plymill.schemas.option import Option, Shared
from plymill.schemas.query_options import Resources, ScopeOptions, StudyResources, Weighted, Where
from plymill.schemas.selection import Filters


class FitOptions(msgspec.Struct, frozen=True):
    skill: Annotated[bool, Option("Fit a model of skill, which scores each side apart.")] = False
    also: Annotated[
        tuple[str, ...],
        Option(
            "With --skill: learn from this analysis's evals too, so that the model suits both.",
            "ANALYSIS",
        ),
    ] = ()
    scope: Annotated[ScopeOptions, Shared(only=("analysis", "run"))] = ScopeOptions()
    filters: Filters = Filters()
    where: Where = None
    weighted: Weighted = True
    resources: StudyResources = Resources()

    def __post_init__(self) -> None:
        if any(self.also) and not self.skill:
            raise UsageError("Only a model of skill can learn from two analyses. Add --skill.")
