"""onnx's `load` and `save`, with `numpy_helper`. Its arrays give a narrow element a whole byte."""

import math
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from dtype_conformance.adapters.onnx_models import tensor_type
from dtype_conformance.adapters.tensor_files import (
    array_of,
    entries_of,
    require_format,
    viewed,
)
from dtype_reference.files.header import Tensor, Tensors

_NARROW_BITS = {"int2": 2, "uint2": 2, "int4": 4, "uint4": 4, "float4_e2m1fn": 4}
_NARROW_BITS |= {"float6_e2m3fn": 6, "float6_e3m2fn": 6}


def load_tensor(format: str, path: str, name: str) -> Tensor:
    require_format(format, "onnx")
    _require_types([str(entry.dtype) for entry in entries_of(format, path)])
    model = onnx.load(path, load_external_data=False)
    initializer = {own.name: own for own in model.graph.initializer}[name]
    array = numpy_helper.to_array(initializer, str(Path(path).parent))
    data = array.tobytes()
    width = _NARROW_BITS.get(array.dtype.name)
    if width:
        bits = np.unpackbits(array_of(np.uint8, (-1, 1), data), 1, width, "little")
        data = np.packbits(bits, bitorder="little").tobytes()
    return array.dtype.name, array.shape, data


def save_tensors(format: str, path: str, tensors: Tensors, view: str = "whole") -> None:
    require_format(format, "onnx")
    _require_types([dtype for dtype, _, _ in tensors.values()])
    initializers = []
    for name, (dtype, shape, data) in tensors.items():
        width = _NARROW_BITS.get(dtype)
        if width:
            bits = np.unpackbits(
                np.frombuffer(data, np.uint8), None, math.prod(shape) * width, "little"
            )
            data = np.packbits(bits.reshape(-1, width), 1, "little").tobytes()
        # onnx has imported ml_dtypes, and so NumPy knows each of these names.
        array = viewed(array_of(dtype, shape, data), view)
        initializers.append(numpy_helper.from_array(array, name))
    onnx.save(helper.make_model(helper.make_graph([], "g", [], [], initializers)), path)


def _require_types(dtypes: list[str]) -> None:
    for dtype in dtypes:
        tensor_type(dtype)
