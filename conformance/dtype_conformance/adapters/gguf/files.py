"""gguf's `GGUFReader` and `GGUFWriter`. They keep a type that NumPy lacks as rows of bytes."""

from collections.abc import Iterable

import numpy as np
from gguf import GGMLQuantizationType, GGUFReader, GGUFWriter

from dtype_conformance.adapters.tensor_files import (
    array_of,
    entries_of,
    ggml_dtype,
    require_format,
    viewed,
)
from dtype_reference.dtypes import LATER
from dtype_reference.files.header import Tensor, Tensors


def load_tensor(format: str, path: str, name: str) -> Tensor:
    require_format(format, "gguf")
    _require_its_types(entry.dtype for entry in entries_of(format, path))
    tensor = {own.name: own for own in GGUFReader(path).tensors}[name]
    shape = tuple(reversed(tensor.shape.tolist()))
    return ggml_dtype(tensor.tensor_type.name.lower()), shape, tensor.data.tobytes()


def save_tensors(format: str, path: str, tensors: Tensors, view: str = "whole") -> None:
    require_format(format, "gguf")
    _require_its_types(dtype for dtype, _, _ in tensors.values())
    writer = GGUFWriter(path, "none")
    for name, (dtype, shape, data) in tensors.items():
        if dtype == "bfloat16" or dtype.startswith("ggml_"):
            type_name = "BF16" if dtype == "bfloat16" else dtype.removeprefix("ggml_").upper()
            rows = array_of(np.uint8, (*shape[:-1], -1), data)
            writer.add_tensor(name, rows, raw_dtype=GGMLQuantizationType[type_name])
        else:
            writer.add_tensor(name, viewed(array_of(dtype, shape, data), view))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _require_its_types(dtypes: Iterable[str | None]) -> None:
    for dtype in LATER.keys() & dtypes:
        if not hasattr(GGMLQuantizationType, dtype.removeprefix("ggml_").upper()):
            raise NotImplementedError(f"it has no {dtype}")
