"""Small random networks in lc0's file format, and a plain NumPy evaluation to compare with."""

import gzip
import struct

import numpy as np

MODELS = range(1100, 2000, 100)
WIDTH, SQUEEZED = 8, 4


def random_network(seed):
    """Tensors by field number, nested as the file nests them. Values lie on the format's grid."""
    dice = np.random.default_rng(seed)

    def tensor(*shape, low=-0.25, high=0.25):
        return low, high, dice.integers(0, 65536, shape).astype("<u2")

    def conv(outputs, inputs):
        norm = {n: tensor(outputs, low=0.5, high=1.5) for n in (4, 5)}
        return {1: tensor(outputs, inputs, 3, 3), 3: tensor(outputs), 6: tensor(outputs)} | norm

    shapes = [(SQUEEZED, WIDTH), (SQUEEZED,), (2 * WIDTH, SQUEEZED), (2 * WIDTH,)]
    unit = {number: tensor(*shape) for number, shape in enumerate(shapes, start=1)}
    return {
        1: conv(WIDTH, 112),
        2: {1: conv(WIDTH, WIDTH), 2: conv(WIDTH, WIDTH), 3: unit},
        11: conv(WIDTH, WIDTH),
        3: {1: tensor(80, WIDTH, 3, 3), 2: tensor(80)},
    }


def file_of(network, architecture=(1, 2, 4, 2, 2)):
    declared = {1: 1, 2: dict(enumerate(architecture, start=1))}
    message = b"\x0d" + struct.pack("<I", 0x1C0) + _encoded({4: declared, 10: network})
    return gzip.compress(message, mtime=0)


def write_weights(folder, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    for model in MODELS:
        (folder / f"maia-{model}.pb.gz").write_bytes(file_of(random_network(seed + model)))
    return folder


def logits_of(network, planes):
    def values(tensor):
        low, high, steps = tensor
        return low + (high - low) * (steps / 65535)

    def conv(fields, x):
        windows = np.lib.stride_tricks.sliding_window_view(
            np.pad(x, ((0, 0), (1, 1), (1, 1))), (3, 3), (1, 2)
        )
        y = np.einsum("oiab,irfab->orf", values(fields[1]), windows)
        each = {n: values(fields[n])[:, None, None] for n in fields if n != 1}
        if 2 in each:
            return y + each[2]
        return (y - each[3]) / np.sqrt(each[4] + 1e-5) * each[5] + each[6]

    x = np.maximum(conv(network[1], planes), 0)
    block = network[2]
    y = conv(block[2], np.maximum(conv(block[1], x), 0))
    unit = {number: values(tensor) for number, tensor in block[3].items()}
    excited = unit[3] @ np.maximum(unit[1] @ y.mean((1, 2)) + unit[2], 0) + unit[4]
    gates, offsets = excited.reshape(2, WIDTH, 1, 1)
    x = np.maximum(y / (1 + np.exp(-gates)) + offsets + x, 0)
    return conv(network[3], np.maximum(conv(network[11], x), 0))


def _encoded(fields):
    parts = []
    for number, value in fields.items():
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
            continue
        if isinstance(value, tuple):
            low, high, steps = value
            body = struct.pack("<BfBfB", 0x0D, low, 0x15, high, 0x1A)
            body += _varint(steps.nbytes) + steps.tobytes()
        else:
            body = _encoded(value)
        parts += [_varint(number << 3 | 2), _varint(len(body)), body]
    return b"".join(parts)


def _varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
