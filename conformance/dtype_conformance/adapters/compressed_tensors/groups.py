"""compressed-tensors' `calculate_qparams`, `quantize` and `dequantize`.

Its integers are signed. An unsigned dtype is its asymmetric scheme, moved up as its packer does.
"""

from typing import Any

import torch
from compressed_tensors import quantization
from compressed_tensors.quantization import utils

from dtype_conformance.adapters.groups import require_whole_groups, zero_points_of
from dtype_reference.dtypes import Array, limits, lookup_any


def group_encode(
    dtype: str, reals: Array, group_shape: tuple[int, ...], real_dtype: str = "float32"
) -> tuple[Any, Any, Any]:
    """It leaves the least and the greatest number of each group for its caller to find."""
    scheme = _scheme(dtype, reals, group_shape)
    weight = torch.from_numpy(reals).to(getattr(torch, real_dtype))
    groups = weight.unflatten(1, (-1, group_shape[1])).unflatten(0, (-1, group_shape[0]))
    scale, zero = utils.calculate_qparams(groups.amin((1, 3)), groups.amax((1, 3)), scheme)
    stored = quantization.quantize(weight, scale, zero, scheme, scheme.pytorch_dtype())
    shift = _shift(dtype)
    values = stored.view(torch.uint8) if dtype == "float8_e4m3fn" else stored.long() + shift
    offsets = -(zero.float() + shift) * scale.float()
    return values.numpy(), scale.float().numpy(), offsets.numpy()


def group_decode(
    dtype: str,
    values: Array,
    scales: Array,
    offsets: Array,
    group_shape: tuple[int, ...],
    real_dtype: str = "float32",
) -> Any:
    scheme, shift = _scheme(dtype, values, group_shape), _shift(dtype)
    if dtype == "float8_e4m3fn":
        low, high = 0, 0
        stored = torch.from_numpy(values).to(torch.uint8).view(torch.float8_e4m3fn)
    else:
        low, high = limits(lookup_any(dtype))
        stored = torch.from_numpy(values - shift).to(torch.int8)
    zero = torch.from_numpy(zero_points_of(scales, offsets, low, high) - shift).to(torch.int8)
    scale = torch.from_numpy(scales).to(getattr(torch, real_dtype))
    return quantization.dequantize(stored, scale, zero, scheme).float().numpy()


def _shift(dtype: str) -> int:
    return 1 << lookup_any(dtype).bits - 1 if dtype.startswith("uint") else 0


def _scheme(dtype: str, matrix: Array, group_shape: tuple[int, ...]) -> Any:
    if dtype.startswith("float8") and dtype != "float8_e4m3fn":
        raise NotImplementedError("its only float8 is float8_e4m3fn")
    require_whole_groups(matrix, group_shape)
    strategy: dict[str, Any] = {"strategy": "block", "block_structure": list(group_shape)}
    if group_shape == matrix.shape:
        strategy = {"strategy": "tensor"}
    elif group_shape == (1, matrix.shape[1]):
        strategy = {"strategy": "channel"}
    elif group_shape[0] == 1:
        strategy = {"strategy": "group", "group_size": group_shape[1]}
    return quantization.QuantizationArgs(
        num_bits=lookup_any(dtype).bits,
        type="float" if dtype == "float8_e4m3fn" else "int",
        symmetric=not dtype.startswith("uint"),
        **strategy,
    )
