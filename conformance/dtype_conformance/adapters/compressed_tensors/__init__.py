"""compressed-tensors, through the compressor of each of its preset schemes for weights."""

from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from compressed_tensors import compressors, quantization
from compressed_tensors.quantization import utils

from dtype_conformance.adapters.blocks import one_to_a_byte, require_whole_blocks, two_to_a_byte
from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import Array

require_release("compressed-tensors", version("compressed-tensors"))

LIBRARY = f"compressed-tensors {version('compressed-tensors')}"

_PRESETS = {"mxfp4": "MXFP4A16", "mxfp8_e4m3": "MXFP8A16", "nvfp4": "NVFP4A16"}
_COMPRESSORS = {
    "mxfp4": compressors.MXFP4PackedCompressor,
    "mxfp8_e4m3": compressors.MXFP8QuantizationCompressor,
    "nvfp4": compressors.NVFP4PackedCompressor,
}
# Under this scale an E4M3 element can fall between two subnormal bfloat16 values.
_LEAST_EXACT_SCALE = 3


def block_decode(dtype: str, codes: Array, scales: Array, tensor_scale: float) -> Any:
    """It gives bfloat16, so it is asked only for what that holds exactly."""
    require_whole_blocks(dtype, codes, _PRESETS)
    if np.frexp(tensor_scale)[0] != 0.5 or (tensor_scale != 1 and dtype != "nvfp4"):
        raise NotImplementedError("it stores the tensor scale's reciprocal, which is not exact")
    scheme = quantization.preset_name_to_scheme(_PRESETS[dtype], ["Linear"])
    state = {"weight_scale": torch.from_numpy(scales)}
    if dtype == "mxfp8_e4m3":
        if scales.min() < _LEAST_EXACT_SCALE:
            raise NotImplementedError("bfloat16 does not hold these products")
        state["weight"] = torch.from_numpy(codes).view(torch.float8_e4m3fn)
    else:
        state["weight_packed"] = torch.from_numpy(two_to_a_byte(codes))
    if dtype == "nvfp4":
        state["weight_scale"] = state["weight_scale"].view(torch.float8_e4m3fn)
        state["weight_global_scale"] = 1 / torch.tensor([tensor_scale], dtype=torch.float32)
    return _COMPRESSORS[dtype].decompress(state, scheme)["weight"].float().numpy()


def block_encode(dtype: str, reals: Array) -> tuple[Array, Array, float]:
    require_whole_blocks(dtype, reals, _PRESETS)
    scheme = quantization.preset_name_to_scheme(_PRESETS[dtype], ["Linear"])
    weight = torch.from_numpy(reals)
    state = {"weight": weight}
    inverse = None
    if dtype == "nvfp4":
        inverse = utils.generate_gparam(weight.min(), weight.max())
        state["weight_global_scale"] = inverse
    groups = weight.unflatten(-1, (-1, scheme.weights.group_size))
    ends = groups.amin(-1), groups.amax(-1)
    state["weight_scale"], _ = utils.calculate_qparams(*ends, scheme.weights, inverse)
    stored = _COMPRESSORS[dtype].compress(state, scheme)
    if dtype == "mxfp8_e4m3":
        codes = stored["weight"].view(torch.uint8).numpy()
    else:
        codes = one_to_a_byte(stored["weight_packed"].numpy())
    scales = stored["weight_scale"].view(torch.uint8).numpy()
    return codes, scales, 1.0 if inverse is None else (1 / inverse).item()
