"""Games as batches whose tags can be read a column at a time.

Most of a large dump is *tidy*: `Event` first, one tag a line, a blank line, one line of moves, and
a sure boundary. Those games are located with array operations and never touched one by one. All
others go through the splitter and the tag reader, which would find the same in a tidy game.
"""

import abc
import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.textfile import decode_game
from plymill.pipeline.pgn.limits import MAX_GAME_BYTES, MAX_TAG_CHARACTERS
from plymill.pipeline.pgn.lines import Integers, Mask, Octets, runs
from plymill.pipeline.pgn.split import Span
from plymill.pipeline.pgn.tags import read_tags, tag_value

_LOWER_CASE = np.uint64(0x2020202020202020)
_FIRST_IN_MOVETEXT = np.isin(np.arange(256), list(b"0123456789 *"))
_SCAN_BYTES = 256 * 1024  # the comparison's result stays in the CPU's cache


class GameBatch(abc.ABC):
    """Some games of a dump."""

    @property
    @abc.abstractmethod
    def too_large(self) -> Mask:
        """An entry for each game."""

    @abc.abstractmethod
    def tag(self, name: str) -> pa.Array:
        """The values of a lower-case tag name, NULL where absent: strings, or bytes as written."""

    @abc.abstractmethod
    def texts(self, rows: Integers) -> list[str]:
        """Return these games as PGN."""

    @abc.abstractmethod
    def movetexts(self, rows: Integers) -> tuple[bytes, list[int], list[int]]:
        """Some bytes, and where in them each game's moves start and end. Tags may be included."""

    def former_texts(self, rows: Integers) -> list[str] | None:
        """Return these games as an earlier release saw them, if that could give them other ids."""
        return None


class TextBatch(GameBatch):
    data: bytes
    starts: Integers
    ends: Integers
    movetext_starts: Integers

    @property
    def too_large(self) -> Mask:
        return self.ends - self.starts > MAX_GAME_BYTES

    def texts(self, rows: Integers) -> list[str]:
        spans = zip(self.starts[rows].tolist(), self.ends[rows].tolist(), strict=True)
        return [decode_game(self.data[start:end]) for start, end in spans]

    def movetexts(self, rows: Integers) -> tuple[bytes, list[int], list[int]]:
        return self.data, self.movetext_starts[rows].tolist(), self.ends[rows].tolist()


class TagReading:
    """A function of some tags, applied once to each distinct value in a batch."""

    def __init__(self, meaning: Callable[..., Any], kind: type = bool) -> None:
        self._kind = kind

        @functools.lru_cache(maxsize=8192)
        def read(*values: bytes | str | None) -> Any:
            return meaning(
                *[tag_value(decode_game(v)) if isinstance(v, bytes) else v for v in values]
            )

        self._read = read

    def __call__(self, batch: GameBatch, rows: Integers, *names: str) -> npt.NDArray[Any]:
        encoded = [batch.tag(name).take(rows).dictionary_encode("encode") for name in names]
        values = [
            _shortened(column.dictionary).to_numpy(zero_copy_only=False) for column in encoded
        ]
        codes = encoded[0].indices.to_numpy().astype(np.int64)
        for count, column in enumerate(encoded[1:], 1):
            width = max(len(values[count]), 1)
            pairs, codes = np.unique(codes * width + column.indices.to_numpy(), return_inverse=True)
            values[:count] = [earlier[pairs // width] for earlier in values[:count]]
            values[count] = values[count][pairs % width]
        meanings: npt.NDArray[Any] = np.fromiter(map(self._read, *values), self._kind)[codes]
        return meanings


def _shortened(values: pa.Array) -> pa.Array:
    """A value past the limit is refused later; until then it must not fill the cache."""
    cut = pc.binary_slice if pa.types.is_binary(values.type) else pc.utf8_slice_codeunits
    return cut(values, 0, MAX_TAG_CHARACTERS)


class SplitGames(TextBatch):
    """Games that the splitter found."""

    def __init__(self, data: bytes, spans: Iterable[Span]) -> None:
        self.data = data
        self.starts, self.ends = np.array(list(spans), np.int64).reshape(-1, 2).T
        self.movetext_starts = self.starts
        self._tags = [
            read_tags(decode_game(data[start : min(end, start + MAX_GAME_BYTES)])).values
            for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        ]

    def tag(self, name: str) -> pa.Array:
        return pa.array([tags.get(name) for tags in self._tags], pa.string())


@dataclass(frozen=True)
class TidyGames(TextBatch):
    data: bytes
    starts: Integers
    ends: Integers
    movetext_starts: Integers
    # One entry per tag line.
    games: Integers
    line_starts: Integers
    heads: npt.NDArray[np.uint64]  # the first eight bytes, in lower case
    quotes: Integers  # two each
    _columns: dict[str, pa.Array] = field(default_factory=dict)

    def tag(self, name: str) -> pa.Array:
        if name not in self._columns:
            self._columns[name] = self._values(self._lines_of(name))
        return self._columns[name]

    def _lines_of(self, name: str) -> Integers:
        opening = f"[{name}".encode()
        alike = np.flatnonzero(_begin_with(self.heads, opening[:8]))
        lines: Integers = alike[
            self.quotes[2 * alike] - self.line_starts[alike] == len(opening) + 1
        ]
        if rest := opening[8:]:
            words = _words(self.data)[self.line_starts[lines] + 8] | _LOWER_CASE
            lines = lines[_begin_with(words, rest)]
        return lines

    def _values(self, lines: Integers) -> pa.Array:
        # With these offsets, the dump is an array in which values and gaps alternate.
        offsets = np.empty(2 * len(lines) + 1, np.int32)
        offsets[0:-1:2], offsets[1::2] = self.quotes[2 * lines] + 1, self.quotes[2 * lines + 1]
        offsets[-1] = len(self.data)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self.data)]
        stretches = pa.Array.from_buffers(pa.binary(), 2 * len(lines), buffers)
        index = np.full(len(self.starts), -1)
        index[self.games[lines]] = np.arange(0, 2 * len(lines), 2)  # the last of a repeated tag
        return stretches.take(pa.array(index, mask=index < 0))


def find_tidy_games(data: bytes, end: int) -> tuple[TidyGames | None, list[Span]]:
    """The tidy games before the sure boundary at `end`, and the stretches that hold all others."""
    if data.find(b"\r", 0, end) >= 0:
        return None, [(0, end)]
    octets, words = np.frombuffer(data, np.uint8), _words(data)
    line_ends, quotes = _positions(octets[:end], b'\n"')
    line_starts = np.concatenate(([0], line_ends[:-1] + 1))
    heads = words[line_starts]
    blank = line_starts == line_ends

    opens_game = heads == _word(b'[Event "')
    events = np.flatnonzero(opens_game[2:]) + 2
    sure = blank[events - 1] & _ends_in_result(data, line_ends[events - 2])
    first = np.concatenate(([0], events[sure]))  # the first line of each stretch
    after = np.append(first[1:], len(line_ends))
    starts, stops = line_starts[first], line_ends[after - 1] + 1
    tag_counts = after - first - 3
    first_quote = np.searchsorted(quotes, starts)
    tidy = (
        opens_game[first]
        & (tag_counts > 0)
        & blank[np.maximum(after - 3, 0)]
        & _FIRST_IN_MOVETEXT[octets[line_starts[after - 2]]]
        & (np.diff(first_quote, append=len(quotes)) == 2 * tag_counts)
    )

    while True:  # twice, if a tag line turns out to be untidy
        counts = np.where(tidy, tag_counts, 0)
        lines = runs(first, counts)
        own = quotes if len(quotes) == 2 * len(lines) else quotes[runs(first_quote, 2 * counts)]
        tag_heads = heads[lines]
        sound = _is_tag_line(octets, tag_heads, line_ends[lines], own[0::2], own[1::2])
        if sound.all():
            break
        tidy[np.repeat(np.arange(len(first)), counts)[~sound]] = False

    found = TidyGames(
        data,
        starts=starts[tidy],
        ends=stops[tidy] - 2,
        movetext_starts=line_starts[after[tidy] - 2],
        games=np.repeat(np.cumsum(tidy) - 1, counts),
        line_starts=line_starts[lines],
        heads=tag_heads | _LOWER_CASE,
        quotes=own,
    )
    return found, list(zip(starts[~tidy].tolist(), stops[~tidy].tolist(), strict=True))


def _is_tag_line(
    octets: Octets, heads: npt.NDArray[np.uint64], ends: Integers, left: Integers, right: Integers
) -> Mask:
    """Mark the lines that are plain tags.

    Those have `[`, a letter, the rest of a name, one space, and a quoted value up to the final `]`.
    """
    letter = (heads >> np.uint64(8)).astype(np.uint8) | np.uint8(0x20)
    sound: Mask = (
        (heads.astype(np.uint8) == ord("["))
        & (letter - np.uint8(ord("a")) < 26)
        & (right == ends - 2)
        & (octets.take(right + 1) == ord("]"))
        & (octets.take(left - 1) == ord(" "))
        & (octets.take(left - 2).view(np.int8) > ord(" "))  # ASCII, and not a blank
    )
    return sound


def _begin_with(words: npt.NDArray[np.uint64], text: bytes) -> Mask:
    mask = np.uint64(256 ** len(text) - 1)
    found: Mask = (words if len(text) == 8 else words & mask) == (_word(text) | _LOWER_CASE) & mask
    return found


def _ends_in_result(data: bytes, ends: Integers) -> Mask:
    octets = np.frombuffer(data, np.uint8)
    last = octets[np.maximum(ends[:, None] + np.arange(-8, 0), -len(data))].view("<u8").ravel()
    found = np.zeros(len(ends), bool)
    for result in (b"1-0", b"0-1", b"1/2-1/2", b"*"):
        matches = last >> np.uint64(64 - 8 * len(result)) == _word(result)
        found |= matches & (ends >= len(result))
    return found


def _positions(octets: Octets, wanted: bytes) -> list[Integers]:
    found: list[list[Integers]] = [[] for _ in wanted]
    for at in range(0, len(octets), _SCAN_BYTES):
        window = octets[at : at + _SCAN_BYTES]
        for positions, octet in zip(found, wanted, strict=True):
            positions.append((window == octet).nonzero()[0] + at)
    return [np.concatenate(positions) for positions in found]


def _words(data: bytes) -> npt.NDArray[np.uint64]:
    """The eight bytes at every offset, as a number."""
    return np.ndarray((len(data) - 7,), "<u8", data, strides=(1,))


def _word(text: bytes) -> np.uint64:
    return np.uint64(int.from_bytes(text, "little"))
