"""The right answer for tensor dtypes, bit for bit. Needs NumPy alone.

The names in `__all__` are the public API. Dtypes go by name ("bool1", "int3", "bfloat16"), and
whatever is refused raises `ValueError`.
"""

from dtype_reference import dlpack, files, mshadow
from dtype_reference.arithmetic.operators import elementwise
from dtype_reference.blocks.decoding import block_decode
from dtype_reference.blocks.encoding import block_encode
from dtype_reference.casts.casting import cast, decode, encode
from dtype_reference.casts.stochastic import stochastic_cast_from_bits
from dtype_reference.casts.views import cast_view
from dtype_reference.definitions import define_block, define_float
from dtype_reference.ggml.decoding import ggml_decode
from dtype_reference.ggml.encoding import ggml_encode
from dtype_reference.groups.coding import group_decode, group_encode
from dtype_reference.integer_matmuls.products import integer_matmul, requantized_matmul
from dtype_reference.integer_matmuls.rescaling import rescale
from dtype_reference.layouts.packing import gptq_dequantize, pack_layout, unpack_layout
from dtype_reference.matmul.products import (
    block_matmul,
    float_matmul,
    ggml_matmul,
    quantized_matmul,
)
from dtype_reference.odt.conversion import convert_tensor
from dtype_reference.odt.tensor import Tensor
from dtype_reference.quantization.per_axis import dequantize_tensor, quantize_tensor
from dtype_reference.quantization.per_tensor import (
    choose_quantization,
    dequantize,
    quantize,
    requantize,
)
from dtype_reference.quantization.qtypes import Config, QType, qtype
from dtype_reference.storage.bit_fields import field_mask, field_value
from dtype_reference.storage.packing import pack, pack_into, repack, unpack
from dtype_reference.storage.sizes import element_bits, element_bytes, nbytes, tensor_nbytes

__all__ = [
    "Config",
    "QType",
    "Tensor",
    "block_decode",
    "block_encode",
    "block_matmul",
    "cast",
    "cast_view",
    "choose_quantization",
    "convert_tensor",
    "decode",
    "define_block",
    "define_float",
    "dequantize",
    "dequantize_tensor",
    "dlpack",
    "element_bits",
    "element_bytes",
    "elementwise",
    "encode",
    "field_mask",
    "field_value",
    "files",
    "float_matmul",
    "ggml_decode",
    "ggml_encode",
    "ggml_matmul",
    "gptq_dequantize",
    "group_decode",
    "group_encode",
    "integer_matmul",
    "mshadow",
    "nbytes",
    "pack",
    "pack_into",
    "pack_layout",
    "qtype",
    "quantize",
    "quantize_tensor",
    "quantized_matmul",
    "repack",
    "requantize",
    "requantized_matmul",
    "rescale",
    "stochastic_cast_from_bits",
    "tensor_nbytes",
    "unpack",
    "unpack_layout",
]
