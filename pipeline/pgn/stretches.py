"""Cutting an Arrow array of text at places in the bytes that all of its values share."""

import numpy as np
import pyarrow as pa

from plymill.pipeline.pgn.lines import Integers, Mask


def find_either(texts: pa.Array, pair: str) -> tuple[Integers, Integers, Mask]:
    """Finds two ASCII characters.

    Returns the edges between the values, the places of the characters, and which of those places
    hold the first of the two.
    """
    _, offsets, data = texts.buffers()
    edges = np.frombuffer(offsets, np.int32)[texts.offset :][: len(texts) + 1].astype(np.int64)
    octets = np.frombuffer(data or b"", np.uint8)[edges[0] : edges[-1]]
    first, second = pair.encode()
    places = np.flatnonzero((octets == first) | (octets == second))
    return edges, places + edges[0], octets[places] == first


def stretches(texts: pa.Array, starts: Integers, ends: Integers) -> pa.Array:
    """Returns the text between each start and its end. They are in order and do not overlap."""
    if not len(starts):
        return pa.array([], pa.string())
    # With these offsets, the bytes are an array in which stretches and gaps alternate.
    offsets = np.column_stack([starts, ends]).astype(np.int32).ravel()
    buffers = [None, pa.py_buffer(offsets), texts.buffers()[2] or pa.py_buffer(b"")]
    alternating = pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)
    return alternating.take(np.arange(0, len(offsets), 2))
