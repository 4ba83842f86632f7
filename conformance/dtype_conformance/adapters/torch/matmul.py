"""torch's weight-only products of int4 and int8, `_scaled_mm`, and its plain product."""

from typing import Any

import numpy as np
import torch

from dtype_conformance.adapters.torch.casts import torch_type
from dtype_conformance.adapters.torch.private import require_private
from dtype_reference.dtypes import Array


def quantized_matmul(
    dtype: str,
    reals: Array,
    values: Array,
    scales: Array,
    zero_points: Array,
    block_size: int,
    real_dtype: str = "float32",
    device: str = "cpu",
) -> Any:
    real = torch_type(real_dtype)
    x = torch.from_numpy(reals).to(device, real)
    if dtype == "int8":
        if block_size or zero_points.any():
            raise NotImplementedError("its int8 weights have a scale for each row, and no more")
        require_private("_weight_int8pack_mm")
        weights = torch.from_numpy(values).to(device, torch.int8)
        factors = torch.from_numpy(scales.ravel()).to(device, real)
        return torch._weight_int8pack_mm(x, weights, factors).float().cpu().numpy()
    _require_int4(dtype, values, block_size, real_dtype, device)
    # Each group has a scale, and then what the code 8 stands for.
    pairs = np.stack([scales.T, (scales * (8 - zero_points)).T], axis=-1)
    groups = torch.from_numpy(pairs).to(device, real).contiguous()
    if device == "cpu":
        packed = torch._convert_weight_to_int4pack_for_cpu(torch.from_numpy(values).int(), 1)
        return torch._weight_int4pack_mm_for_cpu(x, packed, block_size, groups).float().numpy()
    two_to_a_byte = torch.from_numpy(values[:, ::2] << 4 | values[:, 1::2]).to(device, torch.uint8)
    packed = torch._convert_weight_to_int4pack(two_to_a_byte, 2)
    return torch._weight_int4pack_mm(x, packed, block_size, groups).float().cpu().numpy()


def _require_int4(dtype: str, values: Array, block_size: int, real_dtype: str, device: str) -> None:
    if dtype != "uint4" or block_size not in (32, 64, 128, 256):
        raise NotImplementedError("it has int8 by the row, and uint4 in groups of 32 to 256")
    if len(values) % 16 or values.shape[1] % block_size:
        raise NotImplementedError("it needs a multiple of 16 outputs, and whole groups")
    if device != "cpu" and real_dtype != "bfloat16":
        raise NotImplementedError("on a GPU it has only bfloat16")
    suffix = "_for_cpu" if device == "cpu" else ""
    require_private(f"_convert_weight_to_int4pack{suffix}", f"_weight_int4pack_mm{suffix}")


def float_matmul(
    left: str,
    right: str,
    a: Array,
    b: Array,
    a_scales: Array,
    b_scales: Array,
    real_dtype: str = "float32",
    device: str = "cpu",
) -> Any:
    real = torch_type(real_dtype)
    x = torch.from_numpy(a).to(device).view(torch_type(left))
    w = torch.from_numpy(b).to(device).view(torch_type(right))
    if not left.startswith("float8"):
        if {left, right} != {real_dtype} or (a_scales != 1).any() or (b_scales != 1).any():
            raise NotImplementedError("its plain product has one dtype throughout, and no scales")
        return (x @ w.T).float().cpu().numpy()
    require_private("_scaled_mm")
    if (a_scales == a_scales[0]).all() and (b_scales == b_scales[0]).all():
        scale_a, scale_b = torch.tensor(a_scales[0, 0]), torch.tensor(b_scales[0, 0])
    else:
        scale_a, scale_b = torch.from_numpy(a_scales), torch.from_numpy(b_scales.reshape(1, -1))
    scale_a, scale_b = scale_a.to(device), scale_b.to(device)
    try:
        product = torch._scaled_mm(x, w.T, scale_a=scale_a, scale_b=scale_b, out_dtype=real)
    except (RuntimeError, ValueError) as refusal:
        raise NotImplementedError(str(refusal).partition("\n")[0]) from None
    return product.float().cpu().numpy()
