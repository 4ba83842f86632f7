"""What the adapters of loaders and savers share."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from dtype_reference.files import Entry, FileError, read_header
from dtype_reference.files.header import Shape, Tensors

# Only the sparse files of the rule `file/far` are longer.
LONGEST_READ_WHOLE = 2**30
_PLAIN_GGML_TYPES = {"f16": "float16", "f32": "float32", "f64": "float64", "bf16": "bfloat16"}
_PLAIN_GGML_TYPES |= {"i8": "int8", "i16": "int16", "i32": "int32", "i64": "int64"}


def require_format(format: str, *formats: str) -> None:
    if format not in formats:
        raise NotImplementedError(f"it has no {format} files")


def entries_of(format: str, path: str) -> list[Entry]:
    """We look into a file only to decline it. A damaged one is for the library to refuse."""
    try:
        return list(read_header(path, format).tensors.values())
    except FileError:
        return []


def require_types_in_file(format: str, path: str, dtypes: Collection[str]) -> None:
    for entry in entries_of(format, path):
        if entry.dtype not in dtypes:
            raise NotImplementedError(f"it loads no {entry.dtype} from {format}")


def require_types_to_save(tensors: Tensors, dtypes: Collection[str]) -> None:
    for dtype, _, _ in tensors.values():
        if dtype not in dtypes:
            raise NotImplementedError(f"it saves no {dtype}")


def require_short_file(path: str) -> None:
    if Path(path).stat().st_size > LONGEST_READ_WHOLE:
        raise NotImplementedError("it would read gigabytes into memory")


def ggml_dtype(type_name: str) -> str:
    """Our name for one of ggml's, such as "f16" or "q4_k"."""
    return _PLAIN_GGML_TYPES.get(type_name, "ggml_" + type_name)


def array_of(item_type: Any, shape: Shape, data: bytes) -> Any:
    return np.frombuffer(data, item_type).reshape(shape)


def viewed(array: Any, view: str) -> Any:
    if view == "transposed":
        return array.T
    if view == "sliced":
        return array[1:, ::2]
    return array


def arrays_of(tensors: Tensors, view: str) -> dict[str, Any]:
    """For dtypes that NumPy has."""
    arrays = {}
    for name, (dtype, shape, data) in tensors.items():
        arrays[name] = viewed(array_of(dtype, shape, data), view)
    return arrays
