"""Families of bytes for `ggml_decode`."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from dtype_conformance.areas.blocks.fields import named_numbers
from dtype_conformance.areas.blocks.formats import code_count
from dtype_conformance.areas.blocks.weights import in_calls
from dtype_conformance.planning.grids import noise, noise_words
from dtype_reference.dtypes import Array, struct_of
from dtype_reference.formats.ggml_numbers import Numbers, codes_in_a_block
from dtype_reference.formats.ggml_structs import Struct, block_bytes
from dtype_reference.ggml.fields import read_codes, write_codes
from dtype_spec.calls import Values
from dtype_spec.defined import cache_by_dtype

_FLOAT16_SIGN, _FLOAT32_SIGN = 0x8000, 0x80000000


def noisy(dtype: str, count: int, label: str = "") -> Values:
    """Blocks of any bytes, but that each scale is a normal one."""
    struct = struct_of(dtype)
    data = noise(f"{dtype} {count} {label}", count * block_bytes(struct))
    blocks = np.frombuffer(data, np.uint8).reshape(count, -1).copy()
    for numbers in float_scales(struct):
        codes, normal = read_codes(struct, numbers, blocks), scale_codes(dtype, "normal")
        stand_ins = normal[codes.astype(int) % len(normal)]
        is_kept = np.isin(codes, normal)
        if numbers.dtype == "float16":
            exponent_fields = (codes >> 10) & 31
            is_kept = (exponent_fields != 0) & (exponent_fields != 31)
        write_codes(struct, numbers, blocks, np.where(is_kept, codes, stand_ins))
    return _arguments(struct, blocks)


def _counts(dtype: str) -> Iterator[Values]:
    return (noisy(dtype, count) for count in (1, 2, 3, 4, 5, 7, 8, 9, 17, 33, 129))


def _all_that_it_writes(dtype: str) -> Iterator[Values]:
    yield from _of_kind(dtype, "normal")
    yield from _of_kind(dtype, "subnormal")
    yield from _counts(dtype)


def _of_kind(dtype: str, kind: str) -> Iterator[Values]:
    """Blocks for each scale of this kind, in which all other numbers run through their codes.

    Each scale meets every quant. A codebook's entries are too many for that, and each meets a few.
    """
    struct, distinct = struct_of(dtype), scale_codes(dtype, kind)
    blocks_for_a_scale = max(code_count(struct.quants) // struct.quants.length, 1)
    scales = np.repeat(distinct, blocks_for_a_scale)
    for [index] in in_calls(np.arange(len(scales))):
        index = index.reshape(-1, 1)
        blocks = np.zeros((len(index), block_bytes(struct)), np.uint8)
        for place, numbers in enumerate(named_numbers(struct).values()):
            count = codes_in_a_block(numbers)
            running = index * count + np.arange(count)
            if numbers in float_scales(struct):
                codes = scales[(running + 5 * (place - 1)) % len(scales)]
            else:
                # Each time that the integer scales come round, they meet other quants.
                shift = 1 + 7 * place if place else index // 16 * 16
                codes = (running + shift) % code_count(numbers)
            write_codes(struct, numbers, blocks, codes)
        yield _arguments(struct, blocks)


def float_scales(struct: Struct) -> list[Numbers]:
    return [factors[0] for factors in (struct.scales, struct.added, struct.subtracted) if factors]


@cache_by_dtype
def scale_codes(dtype: str, kind: str) -> Array:
    """The scales of a kind: "normal", "subnormal", or "reserved", which ggml never writes."""
    if dtype == "ggml_mxfp4":  # the greatest take some quants past float32
        by_kind = {
            "normal": [127, *range(2, 253)],
            "subnormal": [0, 1],
            "reserved": [253, 254, 255],
        }
        return np.array(by_kind[kind])
    if dtype == "ggml_nvfp4":
        by_kind = {
            "normal": [0x38, 0, *range(8, 0x7F)],
            "subnormal": [*range(1, 8)],
            "reserved": [*range(0x7F, 256)],
        }
        return np.array(by_kind[kind])
    if dtype == "ggml_q8_k":  # the greatest take some quants past float32
        some_exponents = (np.arange(1, 247, 8) << 23) | (noise_words("float32", 31) % 2**23)
        by_kind = {
            "normal": [0x3F800000, 0, 0x00800000, 0x3F800001, 0x7B7FFFFF, *some_exponents],
            "subnormal": [0x00400000, 0x00000001, 0x00155555, 0x007FFFFF],
            "reserved": [0x7F7FFFFF, 0x7F800000, 0x7FC00000],
        }
        return _with_either_sign(by_kind[kind], _FLOAT32_SIGN)
    every_exponent = (np.arange(1, 31) << 10) | (noise_words("float16", 30) % 1024)
    by_kind = {
        "normal": [0x3C00, 0, 0x0400, 0x3C01, 0x3FFF, 0x7BFF, *every_exponent],
        "subnormal": [0x0200, 0x0001, 0x0155, 0x03FF],
        "reserved": [0x7C00, 0x7E00, 0x7C01],
    }
    return _with_either_sign(by_kind[kind], _FLOAT16_SIGN)


def _with_either_sign(codes: list[int], sign_bit: int) -> Array:
    return np.array([sign | code for code in codes for sign in (0, sign_bit)])


def _arguments(struct: Struct, blocks: Array) -> Values:
    return {"data": blocks.tobytes(), "count": len(blocks) * struct.quants.length}


ARGUMENTS: dict[str, Callable[[str], Iterator[Values]]] = {
    **{kind: partial(_of_kind, kind=kind) for kind in ("normal", "subnormal", "reserved")},
    "counts": _counts,
    "written": _all_that_it_writes,
}
