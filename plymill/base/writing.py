"""Writing a file so that nobody ever sees half of it."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from plymill.base.ownership import hand_over


@contextmanager
def replacing(
    target: Path, *, durable: bool = True, only_if_absent: bool = False
) -> Iterator[BinaryIO]:
    """Write to a temporary file, and move it to `target` once it is complete.

    Unless `durable`, a power cut may leave the file damaged.
    """
    draft = target.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        with draft.open("xb") as stream:
            hand_over(stream.fileno(), target.parent)
            yield stream
            stream.flush()
            if durable:
                os.fsync(stream.fileno())
        if only_if_absent:
            target.hardlink_to(draft)
        else:
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
