"""Tensor files: safetensors, GGUF, the initialisers of an ONNX model, and .npy."""

from dtype_reference.files.header import Entry, FileError, Header
from dtype_reference.files.reading import read_header, read_tensor
from dtype_reference.files.writing import write_tensors

__all__ = ["Entry", "FileError", "Header", "read_header", "read_tensor", "write_tensors"]
