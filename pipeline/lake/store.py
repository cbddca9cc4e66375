"""The few file operations that the lake needs, and their form on a local or shared folder."""

import contextlib
import errno
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar

from plymill.base.errors import PlymillError, UsageError
from plymill.base.ownership import hand_over, make_folder
from plymill.base.plaintext import shown_url
from plymill.base.retry import Patience
from plymill.base.userpath import user_path
from plymill.base.writing import replacing

Location = str | os.PathLike[str]
Item = TypeVar("Item")
Result = TypeVar("Result")

PARALLEL_REQUESTS = 32


class Store(Protocol):
    """Whole files by relative path. A file is never seen half written."""

    location: str

    def read(self, path: str) -> bytes:
        """The file's bytes, or FileNotFoundError."""

    def write(self, path: str, content: bytes, *, durable: bool = True) -> None:
        """Create or replace. Unless `durable`, a power cut may leave the file damaged."""

    def write_new(self, files: Mapping[str, bytes]) -> None:
        """Write many files durably into one new folder, which nobody reads until this returns."""

    def create(self, path: str, content: bytes) -> bool:
        """Write only if absent, and say whether it was."""

    def move(self, targets: Mapping[str, str]) -> None:
        """Rename each file to its target. One that someone else has moved is skipped."""

    def exists(self, path: str) -> bool: ...

    def delete(self, path: str) -> None:
        """Remove a file, if it is there."""

    def delete_folder(self, folder: str) -> None: ...

    def remove_old_versions(self, is_needed: Callable[[str, bool], bool]) -> str | None:
        """Remove what the store still keeps of deleted and replaced files, and say what is left.

        `is_needed` is given each such path, and whether its file is deleted.
        """

    def walk(self, folder: str, after: str = "") -> list[str]:
        """The paths of all files below a folder, sorted: those that sort `after` this one."""

    def map(self, action: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Do something with this store for each item: in parallel, where requests are slow."""

    def require_writable(self, path: str) -> None:
        """Raise an OSError that names the folder, if this file could not be added or removed."""

    def locate(self, path: str) -> str:
        """The absolute path or URL by which another program reads the file."""

    def filesystem(self, sizes: Mapping[str, int]) -> Any | None:
        """The fsspec filesystem that DuckDB needs for `locate`'s answers, if any.

        `sizes` has those of the files that the log names, which saves a request for each.
        """


def open_store(location: Location, patience: Patience | None = None) -> Store:
    text = os.fspath(location)
    if text.startswith("s3://"):
        from plymill.pipeline.lake.s3 import S3Store, require_general_purpose_bucket

        require_general_purpose_bucket(text)
        return S3Store(text, patience or Patience())
    if "://" in text or not text:
        raise UsageError(
            f"'{shown_url(text)}' cannot be a lake. Name a folder or s3://bucket/prefix."
        )
    return FolderStore(user_path(text))


class FolderStore:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self.location = str(self._root)

    def read(self, path: str) -> bytes:
        return (self._root / path).read_bytes()

    def write(self, path: str, content: bytes, *, durable: bool = True) -> None:
        self._write(path, content, durable=durable)

    def write_new(self, files: Mapping[str, bytes]) -> None:
        folder = (self._root / next(iter(files))).parent
        make_folder(folder)
        for path, content in files.items():
            with (self._root / path).open("wb") as stream:
                hand_over(stream.fileno(), folder)
                stream.write(content)
        for path in files:  # last, since the first sync then does most of the work of all
            with (self._root / path).open("rb") as file:
                os.fsync(file.fileno())
        _sync(folder)

    def create(self, path: str, content: bytes) -> bool:
        try:
            self._write(path, content, only_if_absent=True)
        except FileExistsError:
            if not self.exists(path):  # a plain file has the name of its folder
                raise
            return False
        except OSError as error:
            if error.errno not in (errno.EPERM, errno.ENOTSUP):
                raise
            raise PlymillError(
                f"The file system under {self.location} has no hard links, which commits need. "
                "Put the lake on a local disk, NFS or S3."
            ) from error
        return True

    def move(self, targets: Mapping[str, str]) -> None:
        folders = {self._root / target.rpartition("/")[0] for target in targets.values()}
        for folder in folders:
            make_folder(folder)
        for source, target in targets.items():
            with contextlib.suppress(FileNotFoundError):
                os.replace(self.locate(source), self.locate(target))  # noqa: PTH105
        for folder in folders:
            _sync(folder)

    def exists(self, path: str) -> bool:
        return (self._root / path).is_file()

    def delete(self, path: str) -> None:
        (self._root / path).unlink(missing_ok=True)

    def delete_folder(self, folder: str) -> None:
        shutil.rmtree(self._root / folder, ignore_errors=True)

    def remove_old_versions(self, is_needed: Callable[[str, bool], bool]) -> None:
        """A folder keeps none."""

    def walk(self, folder: str, after: str = "") -> list[str]:
        paths: list[str] = []
        for parent, _, names in os.walk(self._root / folder):
            prefix = f"{Path(parent).relative_to(self._root).as_posix()}/".removeprefix("./")
            paths += (path for name in names if (path := prefix + name) > after)
        return sorted(paths)

    def map(self, action: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        return [action(item) for item in items]

    def require_writable(self, path: str) -> None:
        nearest = self.locate(path)
        while not os.path.exists(nearest := os.path.dirname(nearest)):  # noqa: PTH110, PTH120
            pass
        if not os.access(f"{nearest}/", os.W_OK | os.X_OK):
            code = errno.EACCES if Path(nearest).is_dir() else errno.ENOTDIR
            raise OSError(code, os.strerror(code), nearest)

    def locate(self, path: str) -> str:
        return os.path.join(self.location, path)  # noqa: PTH118 (a Path costs ten times as much)

    def filesystem(self, sizes: Mapping[str, int]) -> None:
        return None

    def _write(
        self, path: str, content: bytes, *, durable: bool = True, only_if_absent: bool = False
    ) -> None:
        target = self._root / path
        make_folder(target.parent)
        try:
            with replacing(target, durable=durable, only_if_absent=only_if_absent) as stream:
                stream.write(content)
        except OSError as error:  # its message names the temporary file, or no file
            raise OSError(error.errno, error.strerror, str(target)) from error
        if durable:
            _sync(target.parent)


def _sync(folder: Path) -> None:
    # Some network file systems cannot sync a folder; theirs are written through anyway.
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
