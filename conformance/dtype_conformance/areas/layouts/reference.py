"""The reference's packed layouts, built-in or declared in a spec file."""

from dtype_reference.dtypes import Array
from dtype_reference.layouts import known, packing
from dtype_spec.layouts import DeclaredLayout


def _definition(layout: str) -> str | known.PackedLayout:
    # Made anew, since a mutant has its own copy of the reference's classes.
    return known.PackedLayout(*layout.definition) if isinstance(layout, DeclaredLayout) else layout


def pack_layout(layout: str, values: Array) -> bytes:
    return packing.pack_layout(_definition(layout), values)


def unpack_layout(layout: str, data: bytes, shape: tuple[int, ...]) -> Array:
    return packing.unpack_layout(_definition(layout), data, shape)


def gptq_dequantize(
    layout: str, data: bytes, zero_data: bytes, scales: Array, g_idx: Array
) -> Array:
    return packing.gptq_dequantize(_definition(layout), data, zero_data, scales, g_idx)
