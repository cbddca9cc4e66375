"""One Maia model, built as an ONNX graph from its weights and run on one thread."""

import os
from typing import Any

import numpy as np
import onnx

from plymill.workers.maia.encoding import Encoded
from plymill.workers.maia.weightfile import INPUT_PLANES, Conv, PolicyWeights, ResidualBlock

# Old enough for every onnxruntime that plymill supports.
_OPSET, _IR_VERSION = 13, 8


class MaiaNetwork:
    def __init__(self, weights: PolicyWeights) -> None:
        # onnxruntime reports to Microsoft unless this is set before it loads.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            _model(weights).SerializeToString(), options, providers=["CPUExecutionProvider"]
        )

    def policy(self, position: Encoded) -> dict[str, float]:
        """Each legal move's probability.

        Positions go in one at a time. That is about as fast as a batch, and no result can depend
        on the other positions of a shard.
        """
        (logits,) = self._session.run(None, {"planes": position.planes[None]})
        legal = logits.ravel()[position.policy_indices].astype(np.float64)
        odds = np.exp(legal - legal.max())
        return dict(zip(position.moves, (odds / odds.sum()).tolist(), strict=True))


class _Graph:
    """Each method adds nodes, and gives the name of their output."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"node{len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(kind, inputs, [name], **attributes))
        return name

    def conv(self, source: str, conv: Conv) -> str:
        names = [f"{kind}{len(self.nodes)}" for kind in ("kernel", "bias")]
        self.constants += map(onnx.numpy_helper.from_array, (conv.kernel, conv.bias), names)
        return self.node("Conv", source, *names, pads=[conv.kernel.shape[-1] // 2] * 4)

    def rectified(self, source: str, conv: Conv) -> str:
        return self.node("Relu", self.conv(source, conv))

    def block(self, source: str, block: ResidualBlock) -> str:
        inner = self.conv(self.rectified(source, block.first), block.second)
        squeezed = self.rectified(self.node("GlobalAveragePool", inner), block.squeeze)
        halves = map(Conv, np.split(block.excite.kernel, 2), np.split(block.excite.bias, 2))
        gates, offsets = (self.conv(squeezed, half) for half in halves)
        gated = self.node("Mul", inner, self.node("Sigmoid", gates))
        return self.node("Relu", self.node("Add", self.node("Add", gated, offsets), source))


def _model(weights: PolicyWeights) -> onnx.ModelProto:
    graph = _Graph()
    tower = graph.rectified("planes", weights.entry)
    for block in weights.blocks:
        tower = graph.block(tower, block)
    logits = graph.conv(graph.rectified(tower, weights.head), weights.logits)
    describe, real = onnx.helper.make_tensor_value_info, onnx.TensorProto.FLOAT
    inputs = [describe("planes", real, [1, INPUT_PLANES, 8, 8])]
    return onnx.helper.make_model(
        onnx.helper.make_graph(
            graph.nodes, "maia", inputs, [describe(logits, real, None)], graph.constants
        ),
        opset_imports=[onnx.helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
