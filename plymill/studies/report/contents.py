"""What the page and the bundle are made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from plymill.pipeline.lake.aliases import Alias
from plymill.pipeline.lake.state import LakeState
from plymill.studies.calibrate.calibration import Calibration
from plymill.studies.calibrate.layouts import calibration_sections
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.contents import comparison_sections
from plymill.studies.compare.folding import folded
from plymill.studies.compare.tables.distributions import rating_charts
from plymill.studies.render.charts import Chart, MissingChart
from plymill.studies.render.sections import Section
from plymill.studies.report.layers import ReadLayer
from plymill.studies.selection.provenance import Provenance
from plymill.studies.selection.study import Study


@dataclass(frozen=True)
class Report:
    study: Study
    provenance: Provenance
    state: LakeState  # with the runs that the provenance names
    comparison: Comparison
    calibration: Calibration
    curve_games: int  # how many games the calibration read
    aliases: Sequence[Alias] | None  # that the bundle holds; None if names are hidden
    layers: tuple[ReadLayer, ...] = ()  # for a bundle

    @cached_property
    def opening_charts(self) -> list[Chart | MissingChart]:
        """The charts at the top of the page, which belong to no section."""
        return list(rating_charts(folded(self.comparison)))

    @cached_property
    def sections(self) -> list[Section]:
        compared = comparison_sections(folded(self.comparison), has_charts=True)
        return compared + calibration_sections(self.calibration)

    def rows(self) -> dict[str, pa.Table]:
        """Return the rows of each table by its name."""
        fitted = {table.name: table.rows() for table in self.calibration.tables}
        return self.comparison.rows() | fitted
