"""onnxruntime's CPU provider."""

from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from dtype_conformance.adapters.onnx_models import run_onnxruntime
from dtype_conformance.adapters.onnx_operators import Operators
from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import Array

require_release("onnxruntime", onnxruntime.__version__)
require_release("onnx", onnx.__version__)  # it writes the models

LIBRARY = f"onnxruntime {onnxruntime.__version__}"
PROFILE = "onnx"

_operators = Operators(run_onnxruntime)
cast = _operators.cast
quantize = _operators.quantize
dequantize = _operators.dequantize
quantize_tensor = _operators.quantize_tensor
dequantize_tensor = _operators.dequantize_tensor


def unpack_layout(layout: str, data: bytes, shape: tuple[int, ...]) -> Array:
    """MatMulNBits multiplies an identity matrix by the weights, under scales of 1."""
    if layout not in ("matmulnbits", "matmulnbits_zeros"):
        raise NotImplementedError(f"it has no layout {layout}")
    rows, columns = shape
    is_weights = layout == "matmulnbits"
    inputs = columns if is_weights else 32 * columns
    blocks = -(-inputs // 32)
    stored = np.frombuffer(data, np.uint8)
    weights = stored if is_weights else np.zeros(rows * blocks * 16, np.uint8)
    zeros = np.zeros(rows * -(-blocks // 2), np.uint8) if is_weights else stored
    constants: dict[str, Array] = {
        "b": weights.reshape(rows, blocks, 16),
        "scales": np.ones((rows, blocks), np.float32),
        "zeros": zeros.reshape(rows, -1),
    }
    # For the zero points, the first input of each block is enough.
    picks = np.eye(inputs, dtype=np.float32)[:: 1 if is_weights else 32]
    product = run_onnxruntime(_matmul_nbits(inputs, rows, constants), [picks]).T
    return (product if is_weights else -product).astype(np.int64)


def _matmul_nbits(inputs: int, outputs: int, constants: dict[str, Array]) -> Any:
    sizes = {"K": inputs, "N": outputs, "bits": 4, "block_size": 32}
    node = helper.make_node(
        "MatMulNBits", ["a", *constants], ["y"], domain="com.microsoft", **sizes
    )
    a, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in "ay")
    initializers = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph([node], "unpack", [a], [y], initializers)
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)
