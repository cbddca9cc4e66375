"""Putting any engine's centipawns on the scale of Stockfish 17.1.

Versions of Stockfish differ by over a third in the centipawns that they give the same position, and
not by one factor: 19 gives smaller scores in level positions and larger ones in won positions. So
an engine searches a fixed set of positions, and its scores are matched by rank with those of 17.1.
"""

import functools
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray

from plymill.base.assets import read_asset
from plymill.schemas.analysis import EngineIdentity
from plymill.workers.engine.search import LONGEST_MATE, MATE, UciPosition
from plymill.workers.engine.uci import Engine
from plymill.workers.model.network import Floats

# Analyses name this scale, so neither these numbers nor scale.json may change.
_NODES, _HASH_MEGABYTES, _LANDMARKS = 1500, 4, 8


class Yardstick(msgspec.Struct, frozen=True):
    """The file scale.json, which `python -m ops.scale_positions` wrote."""

    engine: EngineIdentity
    landmarks: tuple[int, ...]  # of that engine
    fens: tuple[str, ...]


@dataclass(frozen=True)
class Scale:
    """A curve through 0 and each pair of landmarks, which is straight between them."""

    landmarks: tuple[int, ...]  # of the engine whose scores are converted

    def convert(self, scores: Floats) -> Floats:
        """Convert centipawns, and leave the mates of a `Trace` as they are."""
        own, wanted = (np.array([0, *each]) for each in (self.landmarks, yardstick().landmarks))
        sizes = np.abs(scores)
        # Not `np.interp`, whose last bit may differ between builds.
        below = np.searchsorted(own[1:-1], sizes)
        slopes = np.diff(wanted) / np.diff(own)
        converted = np.rint(wanted[below] + (sizes - own[below]) * slopes[below])
        converted = np.sign(scores) * np.minimum(converted, MATE // 2)
        return np.where(sizes > MATE - LONGEST_MATE, scores, converted)


@functools.cache
def yardstick() -> Yardstick:
    return msgspec.json.decode(read_asset("workers/model/scale.json"), type=Yardstick)


def landmarks_of(engine: Engine, fens: tuple[str, ...]) -> tuple[int, ...]:
    """Sort the engine's scores by size, and return the usual size in each eighth of them."""
    engine.new_game(hash_megabytes=_HASH_MEGABYTES)
    traces = engine.trace_each(list(map(UciPosition, fens)), _NODES)
    sizes = np.sort([abs(trace.score) for trace in traces])
    landmarks = [0]
    for group in np.array_split(sizes, _LANDMARKS):
        landmarks.append(max(_middle(group), landmarks[-1] + 1))
    return tuple(landmarks[1:])


def _middle(sizes: NDArray[np.int64]) -> int:
    """Return the mean of the middle half of sorted scores, which leaves out mates and the like."""
    quarter = len(sizes) // 4
    middle = sizes[quarter : len(sizes) - quarter]
    return int(middle.sum()) // len(middle)


_measured: dict[EngineIdentity, Scale] = {}


def scale_of(engine: Engine, identity: EngineIdentity) -> Scale:
    """Measure an engine's scale, once in each process. This may clear its hash table."""
    if identity not in _measured:
        _measured[identity] = Scale(landmarks_of(engine, yardstick().fens))
    return _measured[identity]
