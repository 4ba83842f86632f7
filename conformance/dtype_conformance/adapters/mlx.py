"""MLX's `quantize` and `dequantize`, on the CPU."""

import mlx.core as mx
import numpy as np

from dtype_conformance.adapters.blocks import one_to_a_byte, require_whole_blocks, two_to_a_byte
from dtype_conformance.adapters.releases import require_release
from dtype_conformance.adapters.snippets.mlx import MODES
from dtype_reference.dtypes import DTYPES, Array

require_release("mlx", mx.__version__)

LIBRARY = f"mlx {mx.__version__}"


def block_decode(dtype: str, codes: Array, scales: Array, tensor_scale: float) -> Array:
    require_whole_blocks(dtype, codes, MODES)
    if tensor_scale != 1:
        raise NotImplementedError("it is checked without a tensor scale")
    packed = two_to_a_byte(codes) if DTYPES[dtype].bits == 4 else codes
    words = mx.array(packed.view(np.uint32))
    reals = mx.dequantize(
        words, mx.array(scales), mode=MODES[dtype], dtype=mx.float32, stream=mx.cpu
    )
    return np.array(reals)


def block_encode(dtype: str, reals: Array) -> tuple[Array, Array, float]:
    require_whole_blocks(dtype, reals, MODES)
    words, scales = mx.quantize(mx.array(reals), mode=MODES[dtype], stream=mx.cpu)
    packed = np.array(words).view(np.uint8)
    return one_to_a_byte(packed) if DTYPES[dtype].bits == 4 else packed, np.array(scales), 1.0
