"""NumPy's `load` and `save`. Rows are read through a memory map."""

import numpy as np

from dtype_conformance.adapters.arrays import NUMPY_TYPES
from dtype_conformance.adapters.tensor_files import arrays_of, require_format, require_types_to_save
from dtype_reference.files.header import Tensor, Tensors


def load_tensor(
    format: str, path: str, name: str, first_row: int = 0, row_count: int = 0
) -> Tensor:
    require_format(format, "npy")
    array = np.load(path, "r")[first_row : first_row + row_count] if row_count else np.load(path)
    little_endian = array.astype(array.dtype.newbyteorder("<"))
    return array.dtype.name, array.shape, little_endian.tobytes()


def save_tensors(format: str, path: str, tensors: Tensors, view: str = "whole") -> None:
    require_format(format, "npy")
    require_types_to_save(tensors, NUMPY_TYPES)
    [array] = arrays_of(tensors, view).values()
    np.save(path, array)
