"""The options of `plymill fidelity`."""

from typing import Annotated

import msgspec

from plymill.schemas.option import Option
from plymill.schemas.query_options import MethodFiles, MethodName, Resources, RunIds, Where
from plymill.schemas.selection import Filters
from plymill.schemas.studies import FIDELITY_SPLITS


class FidelityOptions(msgspec.Struct, frozen=True):
    analyses: Annotated[
        tuple[str, ...],
        Option(
            "An analysis to measure, by any unique part of its name. Default: all.",
            "NAME",
            flag="--analysis",
            is_positional=True,
        ),
    ] = ()
    reference: Annotated[
        str | None, Option("The analysis taken as true. Default: embedded.", "NAME")
    ] = None
    baseline: Annotated[
        str | None,
        Option(
            "Also give each figure's difference from this analysis's, on the same games.", "NAME"
        ),
    ] = None
    by: Annotated[
        tuple[str, ...], Option("Also give the figures by.", choices=FIDELITY_SPLITS)
    ] = ()
    run: RunIds = ()
    filters: Filters = Filters()
    where: Where = None
    method: MethodName = None
    method_files: MethodFiles = ()
    seed: Annotated[int, Option("Seed of the resampling. Default: 0.")] = 0
    resources: Resources = Resources()
