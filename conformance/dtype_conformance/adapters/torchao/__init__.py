"""torchao's MX and NVFP4, from `torchao.prototype.mx_formats`."""

from typing import Any

import torch
import torchao
from torchao.prototype.mx_formats import ScaleCalculationMode, mx_tensor, nvfp4_tensor, utils

from dtype_conformance.adapters.blocks import one_to_a_byte, require_whole_blocks, two_to_a_byte
from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import Array, lookup_any

require_release("torchao", torchao.__version__)
require_release("torch", torch.__version__, adapter="torchao")

LIBRARY = f"torchao {torchao.__version__}"

_MX = {
    "mxfp8_e4m3": torch.float8_e4m3fn,
    "mxfp8_e5m2": torch.float8_e5m2,
    "mxfp6_e2m3": "fp6_e2m3",
    "mxfp6_e3m2": "fp6_e3m2",
    "mxfp4": torch.float4_e2m1fn_x2,
}


def block_decode(dtype: str, codes: Array, scales: Array, tensor_scale: float) -> Any:
    require_whole_blocks(dtype, codes, [*_MX, "nvfp4"])
    data = torch.from_numpy(two_to_a_byte(codes) if lookup_any(dtype).bits == 4 else codes)
    if dtype == "nvfp4":
        scale = torch.from_numpy(scales).view(torch.float8_e4m3fn)
        tensor = nvfp4_tensor.NVFP4Tensor(
            data, scale, 16, torch.float32, torch.tensor(tensor_scale)
        )
        return tensor.dequantize(torch.float32).numpy()
    if tensor_scale != 1:
        raise NotImplementedError("its MX has no tensor scale")
    if lookup_any(dtype).bits == 8:
        data = data.view(_MX[dtype])
    return mx_tensor.to_dtype(data, torch.from_numpy(scales), _MX[dtype], 32, torch.float32).numpy()


def block_encode(dtype: str, reals: Array, recipe: str) -> tuple[Array, Array, float]:
    require_whole_blocks(dtype, reals, [*_MX, "nvfp4"])
    mode = recipe.upper()
    if not (recipe == "torchao" if dtype == "nvfp4" else hasattr(ScaleCalculationMode, mode)):
        raise NotImplementedError(f"it has no recipe {recipe}")
    numbers = torch.from_numpy(reals)
    if dtype == "nvfp4":
        per_tensor = nvfp4_tensor.per_tensor_amax_to_scale(numbers.abs().max())
        scales, data = nvfp4_tensor.nvfp4_quantize(numbers, 16, per_tensor)
        tensor_scale = per_tensor.item()
    else:
        scales, data = mx_tensor.to_mx(numbers, _MX[dtype], 32, getattr(ScaleCalculationMode, mode))
        tensor_scale = 1.0
    packed = data.view(torch.uint8).numpy()
    codes = one_to_a_byte(packed) if lookup_any(dtype).bits == 4 else packed
    return codes, scales.view(torch.uint8).numpy(), tensor_scale


def stochastic_cast(source: str, target: str, codes: Array) -> Any:
    """What its optimisers call under `bf16_stochastic_round=True`."""
    if (source, target) != ("float32", "bfloat16"):
        raise NotImplementedError("it rounds only float32 to bfloat16 at random")
    try:
        from torchao.optim.quant_utils import _fp32_to_bf16_sr
    except ImportError:
        raise NotImplementedError("this release lacks the private `_fp32_to_bf16_sr`") from None
    numbers = torch.from_numpy(codes.view("float32"))
    if numbers.isnan().any():
        raise NotImplementedError("its documented interface cannot be given a NaN's payload")
    return _fp32_to_bf16_sr(numbers).view(torch.int16).numpy()


def pack_layout(layout: str, values: Array) -> bytes:
    _require_swizzle(layout)
    return bytes(utils.to_blocked(torch.from_numpy(values).to(torch.uint8)).numpy().tobytes())


def unpack_layout(layout: str, data: bytes, shape: tuple[int, ...]) -> Any:
    _require_swizzle(layout)
    blocked = torch.frombuffer(bytearray(data), dtype=torch.uint8)
    return utils.from_blocked(blocked, shape[0], shape[1]).numpy()


def _require_swizzle(layout: str) -> None:
    if layout != "swizzle_128x4":
        raise NotImplementedError(f"it has no layout {layout}")
