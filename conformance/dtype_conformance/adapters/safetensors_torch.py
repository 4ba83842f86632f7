"""safetensors with torch tensors, from and to a path. torch keeps fp4 in pairs along a row."""

from typing import Any

import safetensors
import torch
from safetensors import safe_open
from safetensors.torch import save_file

from dtype_conformance.adapters.releases import require_release
from dtype_conformance.adapters.tensor_files import entries_of, require_format
from dtype_reference.files import safetensors as format_types
from dtype_reference.files.header import Shape, Tensor, Tensors

require_release("safetensors", safetensors.__version__, "safetensors-torch")
require_release("torch", torch.__version__, "safetensors-torch")

LIBRARY = f"safetensors {safetensors.__version__} with torch"

_FP4 = "float4_e2m1fn"
_DTYPES = set(format_types.TYPES.values()) - {"float6_e2m3fn", "float6_e3m2fn"}


def load_tensor(
    format: str, path: str, name: str, first_row: int = 0, row_count: int = 0
) -> Tensor:
    require_loadable(format, path)
    with safe_open(path, "pt") as file:
        if row_count:
            tensor = file.get_slice(name)[first_row : first_row + row_count]
        else:
            tensor = file.get_tensor(name)
    return from_torch(tensor)


def save_tensors(format: str, path: str, tensors: Tensors, view: str = "whole") -> None:
    save_file(to_torch(format, tensors, view), path)


def require_loadable(format: str, path: str) -> None:
    require_format(format, "safetensors")
    for entry in entries_of(format, path):
        _require_type(str(entry.dtype), entry.shape)


def _require_type(dtype: str, shape: Shape) -> None:
    if dtype not in _DTYPES:
        raise NotImplementedError(f"torch has no {dtype}")
    if dtype == _FP4 and (not shape or shape[-1] % 2):
        raise NotImplementedError(f"torch has {dtype} only in pairs along a row")


def from_torch(tensor: Any) -> Tensor:
    dtype, shape = str(tensor.dtype).removeprefix("torch."), tuple(tensor.shape)
    if dtype == "float4_e2m1fn_x2":
        dtype, shape = dtype.removesuffix("_x2"), (*shape[:-1], 2 * shape[-1])
    return dtype, shape, tensor.reshape(-1).view(torch.uint8).numpy().tobytes()


def to_torch(format: str, tensors: Tensors, view: str) -> dict[str, Any]:
    require_format(format, "safetensors")
    converted = {}
    for name, (dtype, shape, data) in tensors.items():
        _require_type(dtype, shape)
        if dtype == _FP4:
            dtype, shape = f"{dtype}_x2", (*shape[:-1], shape[-1] // 2)
        tensor = torch.empty(shape, dtype=getattr(torch, dtype))
        tensor.view(-1).view(torch.uint8).numpy()[:] = memoryview(data)
        if view == "transposed":
            tensor = tensor.permute(*reversed(range(tensor.ndim)))
        if view == "sliced":
            tensor = tensor[1:, ::2]
        converted[name] = tensor
    return converted
