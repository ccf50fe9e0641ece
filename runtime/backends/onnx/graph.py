"""An ONNX graph, written step by step, whose large weights go to a file as they come."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

FLOATS, NUMBERS = TensorProto.FLOAT, TensorProto.INT64
# A CPU without VNNI adds two products in 16 bits, which weights past 64 could overflow.
LARGEST_WEIGHT = 64
_ONE, _TINY, _ZERO = np.array(1, np.float32), np.array(1e-12, np.float32), np.array(128, np.uint8)
_PAGE = 65_536


class Graph:
    def __init__(self, weights_file: BinaryIO) -> None:
        self._file = weights_file
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._rounded: dict[str, tuple[str, str]] = {}

    def input(self, name: str, kind: int, *shape: int | str) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, value: str, kind: int = FLOATS) -> None:
        self._outputs.append(helper.make_tensor_value_info(value, kind, None))

    def apply(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        result = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def linear(self, value: str, weight: NDArray[np.float32]) -> str:
        """`value @ weight.T`, in whole numbers."""
        scales = np.maximum(np.abs(weight).max(axis=1), _TINY) / np.float32(LARGEST_WEIGHT)
        rounded = np.ascontiguousarray(np.rint(weight.T / scales), np.int8)
        if value not in self._rounded:
            self._rounded[value] = self._round(value)
        tokens, token_scales = self._rounded[value]
        product = self.apply("MatMulIntegerToFloat", tokens, rounded, _ONE, scales, _ZERO, domain="com.microsoft")
        return self.apply("Mul", product, token_scales)

    def save(self, path: Path) -> None:
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, self._outputs, self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        path.write_bytes(helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString())

    def _round(self, value: str) -> tuple[str, str]:
        """Each token has a scale of its own, so that its neighbours in a step cannot change its result."""
        largest = self.apply("Max", self.apply("ReduceMax", self.apply("Abs", value), np.array([1], np.int64)), _TINY)
        scales = self.apply("Div", largest, np.array(127, np.float32))
        return self.apply("QuantizeLinear", self.apply("Div", value, scales), _ONE, _ZERO), scales

    def _constant(self, values: NDArray[Any]) -> str:
        tensor = numpy_helper.from_array(values, f"constant_{len(self._constants)}")
        if values.nbytes >= _PAGE:
            start = self._file.seek(-(-self._file.tell() // _PAGE) * _PAGE)
            self._file.write(tensor.raw_data)
            onnx.external_data_helper.set_external_data(tensor, Path(self._file.name).name, start, values.nbytes)
            tensor.ClearField("raw_data")
        # A cleared message keeps its memory, and a copy does not.
        self._constants.append(TensorProto.FromString(tensor.SerializeToString()))
        return str(tensor.name)
