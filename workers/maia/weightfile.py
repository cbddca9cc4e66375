"""Reading lc0's weight format: gzip around one protobuf message. Only the policy path is read."""

import gzip
import io
import struct
import zlib
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float32]

INPUT_PLANES, POLICY_PLANES = 112, 80
MAX_BYTES = 16 * 2**20  # unpacked; an official file has 1.7 MB

_MAGIC = 0x1C0
# Classical input, WDL output, a tower with SE units, convolutional policy, WDL value.
_ARCHITECTURE = (1, 2, 4, 2, 2)
_BATCH_NORM_EPSILON = 1e-5


@dataclass(frozen=True)
class Conv:
    """A convolution with any batch norm folded in. A dense layer is one of 1 x 1."""

    kernel: Floats  # output, input, row, column
    bias: Floats


@dataclass(frozen=True)
class ResidualBlock:
    first: Conv
    second: Conv
    squeeze: Conv
    excite: Conv  # gives the gates, then the offsets


@dataclass(frozen=True)
class PolicyWeights:
    entry: Conv
    blocks: tuple[ResidualBlock, ...]
    head: Conv
    logits: Conv


def parse_weights(content: bytes) -> PolicyWeights:
    """Read a Maia weight file. Raises ValueError, which says what is wrong with the file."""
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError("it is not a whole gzip file") from error
    if len(unpacked) > MAX_BYTES:
        raise ValueError("it is far larger than a Maia network")
    try:
        return _network(_ProtobufMessage(unpacked))
    except (IndexError, TypeError, ValueError, struct.error) as error:
        raise ValueError("it is not a Maia-1 network") from error


class _ProtobufMessage:
    """A protobuf message's fields by number, read without lc0's schema."""

    def __init__(self, data: bytes) -> None:
        # Here, since protobuf comes with the `maia` extra.
        from google.protobuf import empty_pb2, message, unknown_fields

        try:
            parsed = empty_pb2.Empty.FromString(data)
        except message.DecodeError as error:
            raise ValueError("no protobuf message") from error
        self.fields = defaultdict[int, list[Any]](list)
        for field in unknown_fields.UnknownFieldSet(parsed):
            self.fields[field.field_number].append(field.data)

    def message(self, number: int) -> "_ProtobufMessage":
        return _ProtobufMessage(self.fields[number][0])

    def tensor(self, number: int) -> npt.NDArray[np.float64]:
        fields = self.message(number).fields
        low, high = (struct.unpack("<f", struct.pack("<I", fields[n][0]))[0] for n in (1, 2))
        return np.asarray(low + (high - low) * (np.frombuffer(fields[3][0], "<u2") / 65535))


def _network(top: _ProtobufMessage) -> PolicyWeights:
    declared = top.message(4).message(2).fields
    architecture = tuple(declared[number][0] for number in range(1, 6))
    if top.fields[1] != [_MAGIC] or architecture != _ARCHITECTURE:
        raise ValueError("another kind of network")
    weights = top.message(10)
    entry = _conv(weights.message(1), INPUT_PLANES)
    width = len(entry.bias)
    return PolicyWeights(
        entry,
        tuple(_block(_ProtobufMessage(block), width) for block in weights.fields[2]),
        _conv(weights.message(11), width, width),
        _conv(weights.message(3), width, POLICY_PLANES),
    )


def _block(block: _ProtobufMessage, width: int) -> ResidualBlock:
    unit = block.message(3)
    squeeze = _layer(unit.tensor(1).reshape(-1, width, 1, 1), unit.tensor(2))
    excite = _layer(unit.tensor(3).reshape(2 * width, len(squeeze.bias), 1, 1), unit.tensor(4))
    first, second = (_conv(block.message(number), width, width) for number in (1, 2))
    return ResidualBlock(first, second, squeeze, excite)


def _conv(conv: _ProtobufMessage, inputs: int, outputs: int = -1) -> Conv:
    kernel = conv.tensor(1).reshape(outputs, inputs, 3, 3)
    if not conv.fields[3]:
        return _layer(kernel, conv.tensor(2))
    # The format calls the second of these `stddivs`, but it holds variances.
    mean, variance, gamma, beta = (conv.tensor(number) for number in (3, 4, 5, 6))
    gain = gamma / np.sqrt(variance + _BATCH_NORM_EPSILON)
    return _layer(kernel * gain[:, None, None, None], beta - mean * gain)


def _layer(kernel: npt.NDArray[np.float64], bias: npt.NDArray[np.float64]) -> Conv:
    if not 0 < len(bias) == len(kernel) or not np.isfinite(kernel.sum() + bias.sum()):
        raise ValueError("a malformed layer")
    return Conv(kernel.astype(np.float32), bias.astype(np.float32))
