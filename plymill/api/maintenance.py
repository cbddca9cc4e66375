"""Looking after a lake: `plymill analyses`, `compact`, `refresh` and `verify`."""

from collections.abc import Callable, Sequence

from plymill.pipeline.ingest.dumps import find_dumps
from plymill.pipeline.ingest.selection.arguments import make_selection
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.store import Location
from plymill.pipeline.maintenance import compaction, removal
from plymill.pipeline.maintenance.refreshing import refresh_games
from plymill.pipeline.maintenance.status import AnalysisList, AnalysisStatus, analysis_status
from plymill.pipeline.maintenance.verification import Verdict, verify_location
from plymill.schemas.summaries import RefreshSummary


def list_analyses(lake: Location) -> AnalysisList:
    """Return the size and the cost of each analysis."""
    state = Lake.open(lake).state
    return AnalysisList([analysis_status(state, each) for each in state.analyses.values()])


def drop_analysis(
    lake: Location, name: str, confirm: Callable[[AnalysisStatus], object]
) -> AnalysisStatus:
    """Delete an analysis with its games and runs, and return what it held.

    `confirm` sees that first, and raises an exception to keep the analysis.
    """
    opened = Lake.open(lake)
    status = analysis_status(opened.state, opened.state.find_analysis(name))
    confirm(status)
    removal.drop_analysis(opened, status.name)
    return status


def compact(lake: Location, analysis: str | None) -> compaction.Compacted:
    """Merge small files and upgrade older parts, in one analysis or in all."""
    opened = Lake.open(lake)
    return compaction.compact(
        opened, opened.state.find_analysis(analysis).name if analysis else None
    )


def refresh(dumps: Sequence[str], lake: Location, encoding: str | None) -> RefreshSummary:
    """Read the lake's games again from these dumps, and keep their evals."""
    selection = make_selection({"encoding": encoding})
    return refresh_games(Lake.open(lake), find_dumps(dumps), selection)


def verify(lake: Location, *, drop_damaged: bool) -> Verdict:
    """Check every file and the count of games. With `drop_damaged`, also repair the lake."""
    return verify_location(lake, drop_damaged=drop_damaged)
