"""The keywords that follow from the options that are declared on structs.

Type checkers cannot run this module, so they read `declared_keywords.pyi`.
`python -m ops.keyword_stub` writes that file from this one.
"""

import datetime
from collections.abc import Iterable, Sequence
from typing import TypedDict

from plymill.pipeline.lake.store import Location
from plymill.publishing.options import ExportOptions
from plymill.review.options import DrillOptions, GameOptions
from plymill.schemas.deletion_options import DeleteOptions, UndeleteOptions
from plymill.schemas.grade_options import GRADE_OPTIONS
from plymill.schemas.option import OptionField, options_of
from plymill.schemas.query_options import (
    ConnectionOptions,
    ScopeOptions,
)
from plymill.studies.calibrate.options import CalibrateOptions
from plymill.studies.compare.options import CompareOptions
from plymill.studies.estimate.options import EstimateOptions
from plymill.studies.fidelity.options import FidelityOptions
from plymill.studies.fit.options import FitOptions
from plymill.studies.player.options import PlayerOptions
from plymill.studies.report.options import ReportOptions


def _accepted_type(field: OptionField) -> object:
    """A caller may pass more than the struct stores, such as a list, a Path or "2024-03"."""
    if field.is_list and field.option.is_path:
        return Iterable[Location] | Location | None
    if field.is_list:
        return Sequence[field.value_type] | None
    if field.value_type is datetime.date:
        return datetime.date | str | int | None
    accepted = Location if field.option.is_path else field.value_type
    return accepted | None if field.is_optional else accepted


def _keywords(class_name: str, fields: dict[str, OptionField]) -> type:
    types = {
        name: _accepted_type(field)
        for name, field in fields.items()
        if not field.option.is_positional
    }
    return TypedDict(class_name, types, total=False)


GradeOptionKeywords = _keywords("GradeOptionKeywords", GRADE_OPTIONS)
CalibrateKeywords = _keywords("CalibrateKeywords", options_of(CalibrateOptions))
CompareKeywords = _keywords("CompareKeywords", options_of(CompareOptions))
ConnectionKeywords = _keywords("ConnectionKeywords", options_of(ConnectionOptions))
DeleteKeywords = _keywords("DeleteKeywords", options_of(DeleteOptions))
DrillKeywords = _keywords("DrillKeywords", options_of(DrillOptions))
EstimateKeywords = _keywords("EstimateKeywords", options_of(EstimateOptions))
ExportKeywords = _keywords("ExportKeywords", options_of(ExportOptions))
FidelityKeywords = _keywords("FidelityKeywords", options_of(FidelityOptions))
FitKeywords = _keywords("FitKeywords", options_of(FitOptions))
GameKeywords = _keywords("GameKeywords", options_of(GameOptions))
PlayerKeywords = _keywords("PlayerKeywords", options_of(PlayerOptions))
ReportKeywords = _keywords("ReportKeywords", options_of(ReportOptions))
ScopeKeywords = _keywords("ScopeKeywords", options_of(ScopeOptions))
UndeleteKeywords = _keywords("UndeleteKeywords", options_of(UndeleteOptions))
