"""onnxruntime's CPU provider."""

import ctypes
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import InferenceSession, OrtValue, SessionOptions
from onnxruntime.capi import onnxruntime_pybind11_state as errors

from dtype_conformance.adapters import onnx_operators
from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import Array

require_release("onnxruntime", onnxruntime.__version__)
require_release("onnx", onnx.__version__)  # it writes the models

LIBRARY = f"onnxruntime {onnxruntime.__version__}"
PROFILE = "onnx"

_MATMULNBITS_WIDTHS = {"matmulnbits_2bit": 2, "matmulnbits": 4, "matmulnbits_8bit": 8}

onnxruntime.set_default_logger_severity(4)  # an error is raised, and need not be printed too


def _quick(load: Callable[..., Any]) -> Callable[..., Any]:
    """To start threads, or to load a model again, would cost more than most calls do."""
    options = SessionOptions()
    options.intra_op_num_threads = 1
    return lru_cache(maxsize=16)(partial(load, options=options))


@_quick
def _session(serialized: bytes, options: Any = None) -> Any:
    try:
        return InferenceSession(serialized, options, ["CPUExecutionProvider"])
    except (errors.NotImplemented, errors.InvalidGraph, errors.InvalidArgument, errors.Fail) as no:
        raise NotImplementedError(f"it does not load the model: {no}") from None


def run(model: Any, feeds: dict[str, Array]) -> Any:
    """Its NumPy interface lacks most small types, so tensors go in and out as raw data."""
    session = _session(model.SerializeToString())
    fed = {}
    for key, array in feeds.items():
        tensor = numpy_helper.from_array(array)
        fed[key] = OrtValue.ortvalue_from_shape_and_type(list(array.shape), tensor.data_type)
        ctypes.memmove(fed[key].data_ptr(), tensor.raw_data, fed[key].tensor_size_in_bytes())
    y = session.run_with_ort_values(None, fed)[0]
    raw = ctypes.string_at(y.data_ptr(), y.tensor_size_in_bytes())
    output = TensorProto(data_type=y.element_type(), dims=y.shape(), raw_data=raw)
    return numpy_helper.to_array(output)


cast = partial(onnx_operators.cast, run)
quantize = partial(onnx_operators.quantize, run)
dequantize = partial(onnx_operators.dequantize, run)
quantize_tensor = partial(onnx_operators.quantize_tensor, run)
dequantize_tensor = partial(onnx_operators.dequantize_tensor, run)


def unpack_layout(layout: str, data: bytes, shape: tuple[int, ...]) -> Any:
    """MatMulNBits multiplies an identity matrix by the weights, under scales of 1."""
    bits = _MATMULNBITS_WIDTHS.get(layout.removesuffix("_zeros"))
    if bits is None:
        raise NotImplementedError(f"it has no layout {layout}")
    rows = shape[0]
    is_weights = not layout.endswith("_zeros")
    inputs = shape[1] if is_weights else 32 * shape[1]
    if shape[1] * inputs > 2**24:
        raise NotImplementedError("the identity matrix that reads these would be too large")
    blocks = (inputs + 31) // 32
    stored = np.frombuffer(data, np.uint8)
    weights = stored if is_weights else np.zeros(rows * blocks * 4 * bits, np.uint8)
    zeros = np.zeros(rows * ((blocks * bits + 7) // 8), np.uint8) if is_weights else stored
    scales = np.ones((rows, blocks), np.float32)
    constants = {"b": weights.reshape(rows, blocks, -1), "s": scales, "z": zeros.reshape(rows, -1)}
    # For the zero points, the first input of each block is enough.
    picked = np.arange(0, inputs, 1 if is_weights else 32)
    picks = np.equal.outer(picked, np.arange(inputs)).astype(np.float32)
    product = run(_matmul_nbits(inputs, rows, bits, constants), {"a": picks}).T
    return (product if is_weights else -product).astype(np.int64)


def _matmul_nbits(inputs: int, outputs: int, bits: int, constants: dict[str, Any]) -> Any:
    sizes = {"K": inputs, "N": outputs, "bits": bits, "block_size": 32}
    node = helper.make_node(
        "MatMulNBits", ["a", *constants], ["y"], domain="com.microsoft", **sizes
    )
    ends = [helper.make_tensor_value_info(end, TensorProto.FLOAT, None) for end in "ay"]
    initializers = [numpy_helper.from_array(array, key) for key, array in constants.items()]
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph([node], "unpack", ends[:1], ends[1:], initializers)
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)
