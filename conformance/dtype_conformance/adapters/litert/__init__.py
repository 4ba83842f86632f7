"""LiteRT's FULLY_CONNECTED, on the kernels that LITERT_KERNELS names.

That is a member of its `OpResolverType`. The default, AUTO, is XNNPACK.
BUILTIN_WITHOUT_DEFAULT_DELEGATES is LiteRT's optimised kernels, and BUILTIN_REF its reference ones.
"""

import os
from importlib.metadata import version
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import Array
from dtype_spec.errors import NoVerdictError, unknown

require_release("ai-edge-litert", version("ai-edge-litert"))

_KERNELS = os.environ.get("LITERT_KERNELS") or "AUTO"
if _KERNELS not in OpResolverType.__members__:
    raise NoVerdictError(unknown("LITERT_KERNELS", _KERNELS, OpResolverType.__members__))

LIBRARY = f"LiteRT {version('ai-edge-litert')} ({_KERNELS})"


def requantized_matmul(
    left: str,
    right: str,
    a: Array,
    b: Array,
    a_zero_point: int,
    b_zero_points: Array,
    a_scale: float,
    b_scales: Array,
    scale: float,
    zero_point: int,
) -> Any:
    _require_its_scheme(left, right, b, b_zero_points)
    x = _tensor(left, a.shape, [a_scale], [a_zero_point], 0)
    weights = _tensor(right, b.shape, b_scales, b_zero_points, 1)
    y = _tensor(left, (len(a), len(b)), [scale], [zero_point], 0)
    model = _model([x, weights, y], b.astype(right))
    kernels = OpResolverType[os.environ.get("LITERT_KERNELS") or "AUTO"]
    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, a.astype(left))
    interpreter.invoke()
    return interpreter.get_tensor(2)


def _require_its_scheme(left: str, right: str, b: Array, b_zero_points: Array) -> None:
    """As LiteRT's 8-bit quantization specification has it, or its older scheme for uint8."""
    if (left, right) == ("int8", "int8"):
        if b_zero_points.any() or (b == -128).any():
            raise NotImplementedError("its int8 weights have no zero point, and are never -128")
    elif (left, right) != ("uint8", "uint8") or b_zero_points.size > 1:
        raise NotImplementedError("it has int8 by int8, and uint8 by uint8 with one scale")


def _tensor(dtype: str, shape: tuple[int, ...], scales: Any, zero_points: Any, buffer: int) -> Any:
    tensor = schema.TensorT()
    tensor.shape = list(shape)
    tensor.type = schema.TensorType.INT8 if dtype == "int8" else schema.TensorType.UINT8
    tensor.buffer = buffer
    tensor.quantization = schema.QuantizationParametersT()
    tensor.quantization.scale = np.array(scales, np.float32)
    tensor.quantization.zeroPoint = np.array(zero_points, np.int64)
    return tensor


def _model(tensors: list[Any], codes: Array) -> bytes:
    """One layer without a bias. Its tensors are the input, the weights and the output."""
    layer = schema.OperatorT()
    layer.inputs, layer.outputs = [0, 1, -1], [2]
    layer.builtinOptionsType = schema.BuiltinOptions.FullyConnectedOptions
    layer.builtinOptions = schema.FullyConnectedOptionsT()
    graph = schema.SubGraphT()
    graph.tensors, graph.operators, graph.inputs, graph.outputs = tensors, [layer], [0], [2]
    operator = schema.OperatorCodeT()
    operator.builtinCode = operator.deprecatedBuiltinCode = schema.BuiltinOperator.FULLY_CONNECTED
    flat = schema.ModelT()
    flat.version, flat.operatorCodes, flat.subgraphs = 3, [operator], [graph]
    flat.buffers = [schema.BufferT(), schema.BufferT()]
    flat.buffers[1].data = codes.ravel().view(np.uint8)
    builder = flatbuffers.Builder()
    builder.Finish(flat.Pack(builder), b"TFL3")
    return bytes(builder.Output())
