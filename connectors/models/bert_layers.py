"""A BERT's layers as an ONNX graph with 8-bit weights, which runs three times as fast as 32 bits do."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

Matrix = NDArray[np.float32]
_FUSED = "com.microsoft"
# Not 127: a processor without VNNI adds two products in 16 bits, which would then overflow.
_LARGEST_WEIGHT = 63


def layers(weight: Callable[[str], Matrix], count: int, config: dict[str, Any]) -> Callable[[Matrix], Matrix]:
    """The first `count` layers, as a function of one text with a row for each token."""
    graph = _Graph(weight, config)
    x = "tokens"
    for number in range(count):
        x = graph.layer(f"encoder.layer.{number}", x)
    options = onnxruntime.SessionOptions()
    # With matrices this small, a thread for each text gains more than several for one.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # or a plan is kept for each length of text
    onnxruntime.disable_telemetry_events()
    session = onnxruntime.InferenceSession(graph.model("tokens", x), options, ["CPUExecutionProvider"])
    return lambda tokens: session.run(None, {"tokens": tokens[None]})[0][0]


class _Graph:
    """Each method adds its steps, and returns the name of their result."""

    def __init__(self, weight: Callable[[str], Matrix], config: dict[str, Any]) -> None:
        self._weight = weight
        self._config = config
        self._steps: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def layer(self, name: str, x: str) -> str:
        parts = [self._dense(f"{name}.attention.self.{part}", x) for part in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        heard = self._step("MultiHeadAttention", *parts, domain=_FUSED, num_heads=heads)
        x = self._added(f"{name}.attention.output", x, self._dense(f"{name}.attention.output.dense", heard))
        wide = self._step("Gelu", self._dense(f"{name}.intermediate.dense", x), domain=_FUSED)
        return self._added(f"{name}.output", x, self._dense(f"{name}.output.dense", wide))

    def model(self, first: str, last: str) -> bytes:
        shape: list[int | str] = [1, "length", self._config["hidden_size"]]
        given, result = (helper.make_tensor_value_info(n, TensorProto.FLOAT, shape) for n in (first, last))
        graph = helper.make_graph(self._steps, "layers", [given], [result], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())

    def _dense(self, name: str, x: str) -> str:
        weight = self._weight(f"{name}.weight").T
        scales = np.abs(weight).max(axis=0) / _LARGEST_WEIGHT
        rounded = np.round(weight / scales).astype(np.int8)
        # A few tokens have huge values, and one scale for all would round the others away.
        largest = self._step("ReduceMax", self._step("Abs", x), axes=[-1])
        levelled = self._step("Div", x, largest)
        product = self._step("DynamicQuantizeMatMul", levelled, rounded, scales, domain=_FUSED)
        return self._step("Add", self._step("Mul", product, largest), self._weight(f"{name}.bias"))

    def _added(self, name: str, x: str, y: str) -> str:
        scale, shift = (self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = self._config["layer_norm_eps"]
        return self._step("SkipLayerNormalization", x, y, scale, shift, domain=_FUSED, epsilon=epsilon)

    def _step(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        result = f"step {len(self._steps)}"
        self._steps.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def _constant(self, values: NDArray[Any]) -> str:
        name = f"constant {len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name
