"""Giving what root makes to the owner of the folder that it is in.

Otherwise one `sudo plymill ...` would leave a folder that the service cannot write.
"""

import contextlib
import os
import secrets
import stat
from pathlib import Path

# The permissions that root passes on to a folder's group, or to everyone, if they may write there.
_SHARED_WITH = {stat.S_IWGRP: stat.S_IRWXG, stat.S_IWOTH: stat.S_IRWXO}
_EXECUTE = stat.S_IXGRP | stat.S_IXOTH


def make_folder(folder: Path) -> None:
    """Make a folder and its parents, unless they are there."""
    if os.geteuid() != 0:
        folder.mkdir(parents=True, exist_ok=True)
    elif not folder.is_dir():
        make_folder(folder.parent)
        try:
            _make_for_owner(folder)
        except OSError as error:
            if not folder.is_dir():  # another process may have been quicker
                raise OSError(error.errno, error.strerror, str(folder)) from error


def hand_over(descriptor: int, folder: Path) -> None:
    """If root has just made this file or folder in `folder`, give it to those who write there."""
    if os.geteuid() != 0 or not _is_anothers(parent := folder.stat()):
        return
    mode = os.fstat(descriptor).st_mode
    shared = sum(bits for may_write, bits in _SHARED_WITH.items() if parent.st_mode & may_write)
    if not stat.S_ISDIR(mode):
        shared &= ~_EXECUTE
    # Root has no such rights on some mounts and in some containers, where it is one more user.
    with contextlib.suppress(OSError):
        os.fchmod(descriptor, stat.S_IMODE(mode) | shared)
    with contextlib.suppress(OSError):
        os.fchown(descriptor, parent.st_uid, parent.st_gid)


def _is_anothers(folder: os.stat_result) -> bool:
    """Say whether other users write there. In a sticky folder, such as /tmp, each keeps theirs."""
    is_shared = any(folder.st_mode & may_write for may_write in _SHARED_WITH)
    return (folder.st_uid != 0 or is_shared) and not folder.st_mode & stat.S_ISVTX


def _make_for_owner(folder: Path) -> None:
    if not _is_anothers(folder.parent.stat()):
        folder.mkdir()
        return
    # It gets its name last, so that neither a kill nor a running service finds it still root's.
    draft = folder.with_name(f".{secrets.token_hex(8)}.draft")
    draft.mkdir()
    descriptor = os.open(draft, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        hand_over(descriptor, folder.parent)
        draft.rename(folder)
    finally:
        os.close(descriptor)
        with contextlib.suppress(FileNotFoundError):
            draft.rmdir()
