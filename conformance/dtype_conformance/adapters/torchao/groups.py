"""torchao's affine primitives, and its `Float8Tensor`."""

from typing import Any

import numpy as np
import torch
from torchao import quantization

from dtype_conformance.adapters.groups import require_whole_groups, zero_points_of
from dtype_reference.dtypes import Array, limits, lookup_any


def group_encode(
    dtype: str, reals: Array, group_shape: tuple[int, ...], real_dtype: str = "float32"
) -> tuple[Any, Any, Any]:
    """A signed dtype has the symmetric mapping, and an unsigned one the asymmetric."""
    require_whole_groups(reals, group_shape)
    weight = torch.from_numpy(reals).to(getattr(torch, real_dtype))
    if dtype.startswith("float8"):
        granularity = quantization.PerBlock(list(group_shape))
        tensor = quantization.Float8Tensor.from_hp(weight, getattr(torch, dtype), granularity)
        scales = tensor.scale.numpy()
        return tensor.qdata.view(torch.uint8).numpy(), scales, np.zeros_like(scales)
    low, high = limits(lookup_any(dtype))
    mapping = quantization.MappingType["SYMMETRIC" if low else "ASYMMETRIC"]
    stored = torch.int8 if low else torch.uint8
    scale, zero = quantization.choose_qparams_affine(
        weight, mapping, group_shape, stored, low, high
    )
    values = quantization.quantize_affine(weight, group_shape, scale, zero, stored, low, high)
    return values.numpy(), scale.float().numpy(), (-zero * scale.float()).numpy()


def group_decode(
    dtype: str,
    values: Array,
    scales: Array,
    offsets: Array,
    group_shape: tuple[int, ...],
    real_dtype: str = "float32",
) -> Any:
    require_whole_groups(values, group_shape)
    real = getattr(torch, real_dtype)
    if dtype.startswith("float8"):
        if offsets.any():
            raise NotImplementedError("its float8 has no offset")
        data = torch.from_numpy(values).to(torch.uint8).view(getattr(torch, dtype))
        scale = torch.from_numpy(scales)
        tensor = quantization.Float8Tensor(data, scale, list(group_shape), dtype=real)
        return tensor.dequantize().float().numpy()
    low, high = limits(lookup_any(dtype))
    zero = torch.from_numpy(zero_points_of(scales, offsets, low, high))
    stored = torch.int8 if low else torch.uint8
    data, scale = torch.from_numpy(values).to(stored), torch.from_numpy(scales).to(real)
    reals = quantization.dequantize_affine(
        data, group_shape, scale, zero, stored, low, high, output_dtype=real
    )
    return reals.float().numpy()
