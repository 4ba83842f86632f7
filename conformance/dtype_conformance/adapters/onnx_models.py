"""One-node ONNX models, for ONNX's evaluator and for onnxruntime.

Both take and give NumPy arrays of `array_type(dtype)`, one element to an item.
"""

from collections.abc import Callable
from typing import Any

from onnx import TensorProto, helper

from dtype_conformance.adapters.arrays import NUMPY_TYPES
from dtype_reference.dtypes import Array, code_type, lookup, lookup_any

# Gives the output of a model, from its inputs by name.
Runner = Callable[[Any, dict[str, Array]], Any]

# Each dtype's name in `TensorProto`, and the first opset whose Cast has it.
_TYPES = {name: (name.upper(), 6) for name in NUMPY_TYPES} | {
    "float32": ("FLOAT", 6),
    "float64": ("DOUBLE", 6),
    "bfloat16": ("BFLOAT16", 13),
    "float8_e4m3fn": ("FLOAT8E4M3FN", 19),
    "float8_e4m3fnuz": ("FLOAT8E4M3FNUZ", 19),
    "float8_e5m2": ("FLOAT8E5M2", 19),
    "float8_e5m2fnuz": ("FLOAT8E5M2FNUZ", 19),
    "int4": ("INT4", 21),
    "uint4": ("UINT4", 21),
    "float4_e2m1fn": ("FLOAT4E2M1", 23),
    "float8_e8m0fnu": ("FLOAT8E8M0", 24),
    "int2": ("INT2", 25),
    "uint2": ("UINT2", 25),
    "float6_e2m3fn": ("FLOAT6E2M3", 28),
    "float6_e3m2fn": ("FLOAT6E3M2", 28),
}


def tensor_type(dtype: str) -> Any:
    if dtype not in _TYPES or not hasattr(TensorProto, _TYPES[dtype][0]):
        raise NotImplementedError(f"it has no {dtype}")
    return getattr(TensorProto, _TYPES[dtype][0])


def array_type(dtype: str) -> Any:
    return helper.tensor_dtype_to_np_dtype(tensor_type(dtype))


def from_values(dtype: str, values: Array) -> Any:
    """The values are integers, or the codes of a float."""
    if lookup_any(dtype).kind == "float":
        return values.astype(code_type(lookup(dtype))).view(array_type(dtype))
    return values.astype(array_type(dtype))


def to_values(dtype: str, array: Any) -> Any:
    is_float = lookup(dtype).kind == "float"
    return array.view(code_type(lookup(dtype))) if is_float else array.astype("int64")


def opset(profile: str, *dtypes: str) -> int:
    """The oldest opset that behaves as the profile says and has these dtypes."""
    oldest = 19 if profile == "onnx-19" else 24
    return max([oldest, *(_TYPES[dtype][1] for dtype in dtypes if dtype in _TYPES)])


def model_of(node: Any, feeds: dict[str, Array], output: str, version: int) -> Any:
    """The node reads `feeds` and writes `y`, whose dtype is `output`. Shapes are free."""
    types = {name: helper.np_dtype_to_tensor_dtype(feeds[name].dtype) for name in feeds}
    inputs = [helper.make_tensor_value_info(name, types[name], None) for name in feeds]
    outputs = [helper.make_tensor_value_info("y", tensor_type(output), None)]
    graph = helper.make_graph([node], "g", inputs, outputs)
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", version)])
