"""safetensors with torch tensors, from and to bytes."""

from pathlib import Path

import safetensors
from safetensors.torch import load, save

from dtype_conformance.adapters.safetensors_torch import from_torch, require_loadable, to_torch
from dtype_conformance.adapters.tensor_files import require_short_file
from dtype_reference.files.header import Tensor, Tensors

LIBRARY = f"safetensors {safetensors.__version__} with torch and bytes"


def load_tensor(format: str, path: str, name: str) -> Tensor:
    require_loadable(format, path)
    require_short_file(path)
    return from_torch(load(Path(path).read_bytes())[name])


def save_tensors(format: str, path: str, tensors: Tensors, view: str = "whole") -> None:
    Path(path).write_bytes(save(to_torch(format, tensors, view)))
