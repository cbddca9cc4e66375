"""The files of one commit that is too large for memory, written before it has a number.

They wait in a folder that is named after their writer's lease. Whoever clears that folder first
deletes its marker and then makes a commit. So a writer that was only suspended either has
committed by then, or loses the race for its number and finds the marker gone.
"""

import contextlib
from collections.abc import Iterable, Iterator

from plymill.base.errors import PlymillError
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake, waiting_path
from plymill.pipeline.lake.staging import LeaseKeeper, StagingArea
from plymill.schemas.records import LakeFile
from plymill.schemas.tasks import Progress

REWRITES = "staging/rewrites"


class StagedFiles:
    def __init__(self, lake: Lake, area_id: str) -> None:
        self._lake, self._folder = lake, f"{REWRITES}/{area_id}"
        self._marker = f"{self._folder}/open"

    def begin(self) -> None:
        self._lake.store.write(self._marker, b"")

    def put(self, change: Change) -> list[LakeFile]:
        """Write the files that `change` adds."""
        for file, content in change.added:
            self._lake.store.write(waiting_path(self._folder, file), content)
        return [file for file, _ in change.added]

    def add_to(self, change: Change, files: Iterable[LakeFile]) -> None:
        """Call it inside `Lake.commit`."""
        if not self._lake.store.exists(self._marker):
            raise PlymillError(
                "The staged files of this command are gone, as happens when it is suspended. "
                "Nothing was changed. Run the same command again."
            )
        change.staged, change.staged_in = list(files), self._folder

    def clear(self) -> None:
        """Delete the staged files. Call it only once no commit can take them any more."""
        self._lake.store.delete_folder(self._folder)

    def discard(self) -> None:
        self._lake.store.delete(self._marker)
        self._lake.commit(lambda _: Change(cause="an interrupted rewrite was discarded"))
        self.clear()


@contextlib.contextmanager
def staged_files(lake: Lake, activity: str) -> Iterator[StagedFiles]:
    """Commit them inside the block. Those that the commit does not take are then removed."""
    with LeaseKeeper(lake.store, Progress(activity, "", activity)) as lease:
        files = StagedFiles(lake, lease.area.id)
        files.begin()
        try:
            yield files
        except BaseException:
            with contextlib.suppress(OSError, PlymillError):  # the next run does it otherwise
                files.discard()
            raise
        files.clear()


def discard_abandoned(lake: Lake) -> None:
    paths = lake.store.walk(REWRITES)
    for area_id in {path.split("/")[2] for path in paths if path.count("/") > 2}:
        if StagingArea(lake.store, area_id).lease() is None:
            StagedFiles(lake, area_id).discard()
