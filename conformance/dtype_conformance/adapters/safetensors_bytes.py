"""safetensors with NumPy arrays, from and to bytes."""

from pathlib import Path

import safetensors
from safetensors.numpy import load, save

from dtype_conformance.adapters.arrays import NUMPY_TYPES
from dtype_conformance.adapters.safetensors import require_dense
from dtype_conformance.adapters.tensor_files import (
    arrays_of,
    require_format,
    require_short_file,
    require_types_in_file,
    require_types_to_save,
)
from dtype_reference.files.header import Tensor, Tensors

LIBRARY = f"safetensors {safetensors.__version__} with NumPy and bytes"


def load_tensor(format: str, path: str, name: str) -> Tensor:
    require_format(format, "safetensors")
    require_types_in_file(format, path, NUMPY_TYPES)
    require_short_file(path)
    array = load(Path(path).read_bytes())[name]
    return array.dtype.name, array.shape, array.tobytes()


def save_tensors(format: str, path: str, tensors: Tensors, view: str = "whole") -> None:
    require_format(format, "safetensors")
    require_types_to_save(tensors, NUMPY_TYPES)
    require_dense(view)
    Path(path).write_bytes(save(arrays_of(tensors, view)))
