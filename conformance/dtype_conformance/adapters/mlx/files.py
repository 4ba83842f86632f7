"""MLX's `load`, `save`, `save_safetensors` and `save_gguf`."""

from typing import Any

import mlx.core as mx
import numpy as np

from dtype_conformance.adapters.arrays import NUMPY_TYPES
from dtype_conformance.adapters.tensor_files import (
    require_format,
    require_short_file,
    require_types_in_file,
    require_types_to_save,
    viewed,
)
from dtype_reference.files.header import Tensor, Tensors

# From GGUF it loads other types too, but converts them, as its manual says.
_DTYPES = {
    "npy": NUMPY_TYPES,
    "safetensors": NUMPY_TYPES - {"float64"} | {"bfloat16"},
    "gguf": {"float32", "float16", "int8", "int16", "int32"},
}


def load_tensor(format: str, path: str, name: str) -> Tensor:
    require_format(format, *_DTYPES)
    require_types_in_file(format, path, _DTYPES[format])
    if format == "gguf":
        require_short_file(path)
    loaded: Any = mx.load(path, stream=mx.cpu)
    array = loaded if format == "npy" else loaded[name]
    mx.eval(array)
    data = np.array(mx.view(array.flatten(), mx.uint8, stream=mx.cpu)).tobytes()
    return str(array.dtype).removeprefix("mlx.core."), array.shape, data


def save_tensors(format: str, path: str, tensors: Tensors, view: str = "whole") -> None:
    require_format(format, *_DTYPES)
    require_types_to_save(tensors, _DTYPES[format])
    arrays = {}
    for name, (dtype, shape, data) in tensors.items():
        item_type = mx.bool_ if dtype == "bool" else getattr(mx, dtype)
        flat = mx.view(mx.array(np.frombuffer(data, np.uint8)), item_type, stream=mx.cpu)
        arrays[name] = viewed(flat.reshape(shape), view)
    if format == "npy":
        mx.save(path, *arrays.values())
    elif format == "gguf":
        mx.save_gguf(path, arrays)
    else:
        mx.save_safetensors(path, arrays)
