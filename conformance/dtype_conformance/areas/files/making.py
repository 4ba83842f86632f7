"""Files for a loader, made from the parts of the reference's writers."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from dtype_conformance.areas.files.inputs import Tensors
from dtype_reference.files import gguf, npy, onnx_writing, safetensors
from dtype_reference.files.header import Shape, Tensor, padding
from dtype_spec.tensor_files import File, Pieces, length_of

_WRITERS = {"safetensors": safetensors.write, "gguf": gguf.write, "npy": npy.write}
EXTERNAL_NAME = "model.onnx.data"

# A float32 tensor that is mostly zeros: its shape, and its bytes.
Sparse = tuple[Shape, Pieces]


def usual(format: str, tensors: Tensors, about: str, metadata: Mapping[str, Any] = {}) -> File:
    if format == "onnx":
        return onnx_model(tensors, about, onnx_writing.raw_data, metadata)
    return File((b"".join(_WRITERS[format](tensors, metadata)),), about)


def npy_in_order(tensor: Tensor, about: str, is_fortran: bool, is_big_endian: bool) -> File:
    dtype, shape, data = tensor
    elements = np.frombuffer(data, np.dtype(dtype).newbyteorder("<")).reshape(shape)
    item = np.dtype(dtype).newbyteorder(">" if is_big_endian else "<")
    text = f"{{'descr': '{item.str}', 'fortran_order': {is_fortran}, 'shape': {shape}, }}"
    header = npy.write_header(text, b"\1\0", npy.ALIGNMENT)
    return File((header + elements.astype(item).tobytes("F" if is_fortran else "C"),), about)


def onnx_model(
    tensors: Tensors,
    about: str,
    data_fields: Callable[[Tensor], bytes],
    metadata: Mapping[str, Any] = {},
) -> File:
    initializers = [onnx_writing.initializer(n, t, data_fields(t)) for n, t in tensors.items()]
    return File((onnx_writing.model(tensors, initializers, metadata),), about)


def onnx_external(tensors: Tensors, about: str) -> File:
    fields, pieces = onnx_writing.write_external(tensors, EXTERNAL_NAME)
    initializers = [onnx_writing.initializer(n, t, fields[n]) for n, t in tensors.items()]
    model = onnx_writing.model(tensors, initializers, {})
    return File((model,), about, {EXTERNAL_NAME: (b"".join(pieces),)})


def sparse(format: str, tensors: dict[str, Sparse], about: str) -> File:
    """The size of each tensor but the last must be a multiple of GGUF's alignment."""
    entries, data, end = {}, list[bytes | int](), 0
    for name, (shape, pieces) in tensors.items():
        size = length_of(pieces)
        entries[name] = shape, end, size
        data += pieces
        end += size
    if format == "onnx":
        return File((_onnx_header(entries),), about, {EXTERNAL_NAME: tuple(data)})
    if format == "gguf":
        data.append(padding(end, gguf.USUAL_ALIGNMENT))
    return File((_HEADERS[format](entries), *data), about)


# By name: a float32 tensor's shape, and the offset and size of its data.
_Entries = dict[str, tuple[Shape, int, int]]


def _safetensors_header(entries: _Entries) -> bytes:
    table = {
        name: {"dtype": "F32", "shape": shape, "data_offsets": [offset, offset + size]}
        for name, (shape, offset, size) in entries.items()
    }
    text = json.dumps(table, separators=(",", ":")).encode()
    text += b" " * padding(len(text), 8)
    return len(text).to_bytes(8, "little") + text


def _gguf_header(entries: _Entries) -> bytes:
    written = [gguf.write_entry(n, "float32", shape, at) for n, (shape, at, _) in entries.items()]
    header = gguf.write_header(written, gguf.REQUIRED_KEYS)
    return header + bytes(padding(len(header), gguf.USUAL_ALIGNMENT))


def _npy_header(entries: _Entries) -> bytes:
    [(shape, _, _)] = entries.values()
    header, _ = npy.write({"": ("float32", shape, b"")}, {})
    return header


def _onnx_header(entries: _Entries) -> bytes:
    tensors: Tensors = {name: ("float32", shape, b"") for name, (shape, _, _) in entries.items()}
    initializers = []
    for name, (_, offset, size) in entries.items():
        keys = {"location": EXTERNAL_NAME, "offset": str(offset), "length": str(size)}
        fields = onnx_writing.external_data(keys)
        initializers.append(onnx_writing.initializer(name, tensors[name], fields))
    return onnx_writing.model(tensors, initializers, {})


_HEADERS = {"safetensors": _safetensors_header, "gguf": _gguf_header, "npy": _npy_header}
