"""Large pzstd dumps made of a few real games, repeated under fresh ids."""

import random
import re
import string
import struct
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FRAME_BYTES = 32 << 20  # as in Lichess's dumps
_SITE = b'[Site "https://lichess.org/'
_ID_LENGTH = 8
_ID_ALPHABET = (string.ascii_letters + string.digits).encode()


def real_games(paths: Sequence[Path]) -> list[bytes]:
    """The whole games of Lichess files, plain or `.zst`."""
    texts = [
        zstd.decompress(path.read_bytes()) if path.suffix == ".zst" else path.read_bytes()
        for path in paths
    ]
    games = [game for text in texts for game in re.split(rb"\n\n+(?=\[Event )", text)]
    ends = (b"1-0", b"0-1", b"1/2-1/2", b"*")
    return [game.strip() + b"\n\n" for game in games if game.strip().endswith(ends)]


def fresh_id(chance: random.Random) -> bytes:
    return bytes(chance.choices(_ID_ALPHABET, k=_ID_LENGTH))


def with_fresh_ids(games: Sequence[bytes], text_bytes: int) -> Iterator[bytes]:
    chance = random.Random(0)
    parts = [game.partition(_SITE) for game in games]
    while True:
        for before, site, after in parts:
            game = before + site + fresh_id(chance) + after[_ID_LENGTH:]
            yield game
            if (text_bytes := text_bytes - len(game)) <= 0:
                return


def write_dump(
    path: Path, games: Sequence[bytes], text_bytes: int, frame_bytes: int = FRAME_BYTES
) -> int:
    """Repeat the games to that size, and return their number."""
    return write_frames(path, with_fresh_ids(games, text_bytes), frame_bytes)


def write_frames(path: Path, games: Iterable[bytes], frame_bytes: int = FRAME_BYTES) -> int:
    """Write frames as pzstd does, and return the number of games.

    The window is too small to see a game come round again, so the dump is as dear to decompress
    as a real one.
    """
    parameter = zstd.CompressionParameter
    options = {parameter.compression_level: 3, parameter.window_log: 19, parameter.checksum_flag: 1}
    count, text = 0, bytearray()
    with path.open("wb") as file:

        def write_frame() -> None:
            frame = zstd.compress(text[:frame_bytes], options=options)
            file.write(struct.pack("<III", 0x184D2A50, 4, len(frame)) + frame)
            del text[:frame_bytes]

        for game in games:
            count += 1
            text += game
            if len(text) > frame_bytes:
                write_frame()
        write_frame()
    return count
