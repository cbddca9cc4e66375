"""The options of `plymill export`."""

from typing import Annotated

import msgspec

from plymill.schemas.option import Shared
from plymill.schemas.query_options import PseudonymOptions, StudyOptions


class ExportOptions(msgspec.Struct, frozen=True):
    pseudonyms: PseudonymOptions = PseudonymOptions()
    study: Annotated[
        StudyOptions,
        Shared(
            only=("scope", "filters", "where", "correct_with", "resources"),
            without=("metrics",),
            help={
                "correct_with": "Also export the subsample that this deeper analysis has graded."
            },
        ),
    ] = StudyOptions()
