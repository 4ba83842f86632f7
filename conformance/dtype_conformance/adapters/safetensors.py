"""safetensors with NumPy arrays, from and to a path."""

import safetensors
from safetensors import safe_open
from safetensors.numpy import save_file

from dtype_conformance.adapters.arrays import NUMPY_TYPES
from dtype_conformance.adapters.releases import require_release
from dtype_conformance.adapters.tensor_files import (
    arrays_of,
    require_format,
    require_types_in_file,
    require_types_to_save,
)
from dtype_reference.files.header import Tensor, Tensors

require_release("safetensors", safetensors.__version__)

LIBRARY = f"safetensors {safetensors.__version__} with NumPy"


def load_tensor(
    format: str, path: str, name: str, first_row: int = 0, row_count: int = 0
) -> Tensor:
    require_format(format, "safetensors")
    require_types_in_file(format, path, NUMPY_TYPES)
    with safe_open(path, "np") as file:
        if row_count:
            array = file.get_slice(name)[first_row : first_row + row_count]
        else:
            array = file.get_tensor(name)
    return array.dtype.name, array.shape, array.tobytes()


def save_tensors(format: str, path: str, tensors: Tensors, view: str = "whole") -> None:
    require_format(format, "safetensors")
    require_types_to_save(tensors, NUMPY_TYPES)
    require_dense(view)
    save_file(arrays_of(tensors, view), path)


def require_dense(view: str) -> None:
    """A transposed array is dense, and is contiguous in Fortran's order."""
    if view == "sliced":
        raise NotImplementedError("its manual asks for arrays that are contiguous and dense")
