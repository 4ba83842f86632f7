"""torch's sizes, and its casts on any device."""

from typing import Any

import torch

from dtype_reference.dtypes import Array

# torch names its sub-byte integers too, but they are shells without storage or casts.
_NAMES = {
    *("bool", "bfloat16", "float16", "float32", "float64"),
    *(f"float8_{name}" for name in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu")),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}


def _dtype(name: str) -> Any:
    if name not in _NAMES or not hasattr(torch, name):
        raise NotImplementedError(f"it has no {name}")
    return getattr(torch, name)


def element_bytes(dtype: str) -> int:
    return int(_dtype(dtype).itemsize)


def nbytes(dtype: str, count: int) -> int:
    return tensor_nbytes(dtype, (count,))


def tensor_nbytes(dtype: str, shape: tuple[int, ...]) -> int:
    item = _dtype(dtype)
    try:
        # A meta tensor has the size without the memory.
        return int(torch.empty(shape, dtype=item, device="meta").nbytes)
    except RuntimeError as refusal:
        raise ValueError(refusal) from None


def finite_limits(dtype: str) -> tuple[int, int]:
    item = _dtype(dtype)
    numbers = [torch.finfo(item).min, torch.finfo(item).max]
    limits = torch.tensor(numbers, dtype=torch.float64).to(item)
    # Rounding or saturating would mend a wrong constant.
    if limits.double().tolist() != numbers:
        raise RuntimeError(f"finfo gives {numbers}, which {dtype} does not hold")
    least, greatest = limits.view(getattr(torch, f"uint{8 * item.itemsize}")).tolist()
    return least, greatest


class Casts:
    def __init__(self, device: str) -> None:
        self._device = device

    def cast(self, source: str, target: str, codes: Array) -> Array:
        new = _dtype(target)
        return _bits(self._tensor(source, codes).to(new))

    def cast_view(
        self,
        source: str,
        target: str,
        memory: Array,
        shape: tuple[int, ...],
        strides: tuple[int, ...],
        start: int,
    ) -> Array:
        new = _dtype(target)
        if min(strides, default=0) < 0:
            raise NotImplementedError("it has no negative strides")
        tensor = self._tensor(source, memory)
        try:
            view = tensor.as_strided(shape, strides, start)
        except RuntimeError as refusal:
            raise ValueError(refusal) from None
        return _bits(view.to(new)).ravel()

    def _tensor(self, dtype: str, codes: Array) -> Any:
        item = _dtype(dtype)
        return torch.from_numpy(codes.view(f"i{codes.itemsize}")).to(self._device).view(item)


def _bits(tensor: Any) -> Array:
    bits: Array = tensor.view(getattr(torch, f"int{8 * tensor.itemsize}")).cpu().numpy()
    return bits
