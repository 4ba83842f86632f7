"""ggml's reader of GGUF, `gguf_init_from_file`."""

import ctypes
from pathlib import Path
from typing import Any

import numpy as np

from dtype_conformance.adapters.ggml.library import base_library, decoder_name
from dtype_conformance.adapters.tensor_files import (
    LONGEST_READ_WHOLE,
    entries_of,
    ggml_dtype,
    require_format,
)
from dtype_reference.dtypes import LATER
from dtype_reference.files.header import Tensor


def load_tensor(format: str, path: str, name: str) -> Tensor:
    """It reads all the data or none. Of a long file, we read the bytes that it points us to."""
    require_format(format, "gguf")
    _require_its_types(path)
    ggml = base_library()
    ggml.gguf_init_from_file.restype = ctypes.c_void_p
    is_long = Path(path).stat().st_size > LONGEST_READ_WHOLE
    context = ctypes.c_void_p()
    parameters = _struct([("no_alloc", ctypes.c_bool), ("ctx", ctypes.c_void_p)])
    wishes = parameters(is_long, ctypes.addressof(context))
    file = ctypes.c_void_p(ggml.gguf_init_from_file(path.encode(), wishes))
    if not file:
        raise ValueError("gguf_init_from_file gave NULL")
    try:
        tensor = _tensor(ggml, context, name)
        ggml.ggml_nbytes.restype = ctypes.c_size_t
        ggml.ggml_get_data.restype = ctypes.c_void_p
        ggml.ggml_type_name.restype = ctypes.c_char_p
        size = ggml.ggml_nbytes(tensor)
        if is_long:
            data = np.fromfile(path, np.uint8, size, offset=_offset(ggml, file, name)).tobytes()
        else:
            data = ctypes.string_at(ggml.ggml_get_data(tensor), size)
        dtype = ggml_dtype(ggml.ggml_type_name(tensor.contents.type).decode().lower())
        shape = tuple(reversed(tensor.contents.ne))
    finally:
        ggml.gguf_free(file)
        ggml.ggml_free(context)
    return dtype, shape, data


def _require_its_types(path: str) -> None:
    for entry in entries_of("gguf", path):
        if entry.dtype in LATER and not hasattr(base_library(), decoder_name(entry.dtype)):
            raise NotImplementedError(f"it has no {entry.dtype}")


def _struct(fields: list[tuple[str, Any]]) -> Any:
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


def _tensor(ggml: ctypes.CDLL, context: Any, name: str) -> Any:
    """A pointer to the first fields of a `struct ggml_tensor`."""
    fields = [("type", ctypes.c_int), ("buffer", ctypes.c_void_p), ("ne", ctypes.c_int64 * 4)]
    ggml.ggml_get_tensor.restype = ctypes.POINTER(_struct(fields))
    tensor = ggml.ggml_get_tensor(context, name.encode())
    if not tensor:
        raise ValueError("ggml_get_tensor gave NULL")
    return tensor


def _offset(ggml: ctypes.CDLL, file: Any, name: str) -> Any:
    ggml.gguf_find_tensor.restype = ctypes.c_int64
    ggml.gguf_get_data_offset.restype = ctypes.c_size_t
    ggml.gguf_get_tensor_offset.restype = ctypes.c_size_t
    index = ctypes.c_int64(ggml.gguf_find_tensor(file, name.encode()))
    return ggml.gguf_get_data_offset(file) + ggml.gguf_get_tensor_offset(file, index)
