"""torch's sizes, and its casts on any device."""

from typing import Any

import torch

from dtype_reference.dtypes import Array, lookup

# torch names its sub-byte integers too, but they are shells without storage or casts.
_NAMES = {
    *("bool", "bfloat16", "float16", "float32", "float64"),
    *(f"float8_{name}" for name in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu")),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}


def torch_type(name: str) -> Any:
    if name not in _NAMES or not hasattr(torch, name):
        raise NotImplementedError(f"it has no {name}")
    return getattr(torch, name)


def element_bytes(dtype: str) -> int:
    return int(torch_type(dtype).itemsize)


def nbytes(dtype: str, count: int) -> int:
    return tensor_nbytes(dtype, (count,))


def tensor_nbytes(dtype: str, shape: tuple[int, ...]) -> int:
    item = torch_type(dtype)
    try:
        # A meta tensor has the size without the memory.
        return int(torch.empty(shape, dtype=item, device="meta").nbytes)
    except RuntimeError as refusal:
        raise ValueError(refusal) from None


def finite_limits(dtype: str) -> tuple[int, int]:
    item = torch_type(dtype)
    numbers = [torch.finfo(item).min, torch.finfo(item).max]
    limits = torch.tensor(numbers, dtype=torch.float64).to(item)
    # Rounding or saturating would mend a wrong constant.
    if limits.double().tolist() != numbers:
        raise RuntimeError(f"finfo gives {numbers}, which {dtype} does not hold")
    least, greatest = limits.view(getattr(torch, f"u{_signed(dtype)}")).tolist()
    return least, greatest


def cast(source: str, target: str, codes: Array, device: str = "cpu") -> Any:
    new = torch_type(target)
    tensor = tensor_of(source, codes, device)
    return codes_of(target, tensor.to(new))


def cast_view(
    source: str,
    target: str,
    memory: Array,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    start: int,
    device: str = "cpu",
) -> Any:
    new = torch_type(target)
    if min(strides, default=0) < 0:
        raise NotImplementedError("it has no negative strides")
    tensor = tensor_of(source, memory, device)
    try:
        view = tensor.as_strided(shape, strides, start)
    except RuntimeError as refusal:
        raise ValueError(refusal) from None
    return codes_of(target, view.to(new)).ravel()


def tensor_of(dtype: str, codes: Array, device: str) -> Any:
    item = torch_type(dtype)
    return torch.from_numpy(codes.view(_signed(dtype))).to(device).view(item)


def codes_of(dtype: str, converted: Any) -> Any:
    return converted.view(getattr(torch, _signed(dtype))).cpu().numpy()


def _signed(dtype: str) -> str:
    """The integer dtype of the same size."""
    return f"int{lookup(dtype).bits}"
