"""Fit a family's arguments to a `real_dtype` of 16 bits, so that any family serves for those too.

Numbers to encode are rounded to it. A scale under which some step of a correct decoder could leave
its range gives way to one that is safe.
"""

import numpy as np

from dtype_conformance.areas.blocks import decode_grids, ggml_grids
from dtype_conformance.areas.blocks.formats import block_size, values_by_code
from dtype_conformance.planning import grids
from dtype_reference import decode
from dtype_reference.blocks.decoding import split_into_blocks
from dtype_reference.dtypes import Array, block_of, struct_of
from dtype_reference.ggml.decoding import split_bytes
from dtype_reference.ggml.fields import read_codes, values_of, write_codes
from dtype_reference.quantization.per_axis import rounded_to
from dtype_spec.calls import Step, Values
from dtype_spec.model import GridPoint

# The least scale other than zero, and the greatest product.
_SAFE = {"bfloat16": (0.0, 1.5 * 2.0**127), "float16": (2.0**-14, 65504.0)}
_FLOAT16_AMAX_EXPONENTS = range(-13, 15)
_FLOAT16_TENSOR_EXPONENTS = range(-14, 2)
# In ggml's types, a quant times its group's scale is at most 2^12.
_FLOAT16_GREATEST_D = 4
# A codebook's group may have a scale of 1/8.
_FLOAT16_LEAST_D = 2.0**-11


def step(point: GridPoint, **args: object) -> Step:
    """A step of the point, with these arguments or what is left of them in its `real_dtype`."""
    dtype, real_dtype = point.args["dtype"], point.args.get("real_dtype", "float32")
    if real_dtype == "float32":
        return grids.step(point, **args)
    fit = {"block_encode": _reals, "block_decode": _scales, "ggml_decode": _bytes}[point.grid.op]
    return grids.step(point, **(args | fit(dtype, real_dtype, args)))


def _reals(dtype: str, real_dtype: str, args: Values) -> Values:
    reals = args["reals"].astype(np.float64)
    if real_dtype == "float16":
        amax = np.abs(split_into_blocks(block_of(dtype), reals)).max(axis=-1)
        shifts = _shifts_into(_FLOAT16_AMAX_EXPONENTS, amax).repeat(block_size(dtype), axis=1)
        reals = np.ldexp(reals, shifts[:, : reals.shape[1]])
    _, greatest = _SAFE[real_dtype]
    return {"reals": rounded_to(real_dtype, reals.clip(-greatest, greatest)).astype(np.float32)}


def _scales(dtype: str, real_dtype: str, args: Values) -> Values:
    scale_dtype, (least, greatest) = block_of(dtype).scale, _SAFE[real_dtype]
    elements = values_by_code(dtype)
    greatest /= np.abs(elements[np.isfinite(elements)]).max()
    known = decode_grids.scale_codes(scale_dtype)
    stand_ins = known[_is_within(decode(scale_dtype, known), least, greatest)]
    scales, tensor_scale = args["scales"], args["tensor_scale"]
    values = decode(scale_dtype, scales)
    is_kept = np.isnan(values) | _is_within(np.abs(values), least, greatest)
    if real_dtype == "float16":
        tensor_scale = np.ldexp(tensor_scale, _shifts_into(_FLOAT16_TENSOR_EXPONENTS, tensor_scale))
    return {"scales": _replaced(scales, is_kept, stand_ins), "tensor_scale": tensor_scale}


def _bytes(dtype: str, real_dtype: str, args: Values) -> Values:
    if real_dtype == "bfloat16":  # which has float32's range
        return {}
    struct = struct_of(dtype)
    blocks = split_bytes(dtype, args["data"], args["count"]).copy()
    # A subnormal float16 is common as a d, and stays where whole numbers multiply it.
    is_exact = struct.scales[0].dtype == "float16" and not struct.quants.codebook
    least = 0 if is_exact else _FLOAT16_LEAST_D
    known = ggml_grids.scale_codes(dtype, "normal")
    for numbers in ggml_grids.float_scales(struct):
        codes = read_codes(struct, numbers, blocks)
        is_safe, is_kept = (
            _is_within(np.abs(values_of(numbers, own)), least, _FLOAT16_GREATEST_D)
            for own in (known, codes)
        )
        write_codes(struct, numbers, blocks, _replaced(codes, is_kept, known[is_safe]))
    return {"data": blocks.tobytes()}


def _is_within(numbers: Array, least: float, greatest: float) -> Array:
    return np.asarray((numbers == 0) | ((least <= numbers) & (numbers <= greatest)))


def _replaced(codes: Array, is_kept: Array, stand_ins: Array) -> Array:
    others = stand_ins[codes.astype(np.int64) % len(stand_ins)]
    return np.where(is_kept, codes, others).astype(codes.dtype)


def _shifts_into(exponents: range, magnitudes: Array) -> Array:
    """The power of two that wraps each one's exponent round into this range."""
    own = np.frexp(magnitudes)[1] - 1
    return np.asarray(exponents.start + (own - exponents.start) % len(exponents) - own)
