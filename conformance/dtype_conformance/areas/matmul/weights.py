"""Weights that are small whole numbers of one power of two, so that their sums can be exact.

Each is held by bfloat16 too, wherever its format allows. A group's scale differs from that of the
group before it. A grid's `inputs` ask for more:

- "zero-points" are random, and "midpoint" has the middle code for each. Otherwise they are 0.
- "tensor-scale" and "row-scales" scale both sides of a float product, or the whole of NVFP4.
"""

import math
from collections.abc import Sequence

import numpy as np

from dtype_conformance.areas.matmul import operands
from dtype_conformance.planning.grids import noise
from dtype_reference.casts.speed import CHUNK
from dtype_reference.dtypes import Array, lookup, lookup_any, struct_of
from dtype_reference.formats.blocks import E8M0
from dtype_reference.ggml.fields import write_codes
from dtype_spec.calls import Values
from dtype_spec.defined import cache_by_dtype

# float16 holds this, and it is as far from a bfloat16 as it can be without a tie.
FINE = 1 + 3 * 2.0**-10
_POWERS_OF_TWO = np.array([1, 2, 4])
# With fewer rows, a control call might miss that a kernel rounds the widest of ggml's weights.
_ROWS_FOR_WIDE_SCALES = 128


def drawn(label: str, choices: Array, shape: tuple[int, ...]) -> Array:
    """Any of up to 256 choices, at each place."""
    places = np.frombuffer(noise(label, math.prod(shape)), np.uint8)
    return np.resize(choices, 256).take(places).reshape(shape)


@cache_by_dtype
def short_codes(dtype: str) -> Array:
    """Of a float, the codes of the halves up to 15. Of any other dtype, all."""
    codes, values = operands.levels(dtype)
    if lookup_any(operands.element_of(dtype)).kind != "float":
        return codes
    return np.asarray(codes[(np.abs(values) <= 15) & (values % 0.5 == 0)])


def with_random_weights(
    args: Values, inputs: Sequence[str], shape: tuple[int, int, int], label: str, factor: float = 1
) -> Values:
    """The weights of a call of this M, N and K. Each scale is multiplied by `factor`."""
    dtype, (rows, outputs, columns) = operands.weight_dtype(args), shape
    groups = operands.group_count(args, columns)
    codes = drawn(f"{label} codes", short_codes(dtype), (outputs, columns))
    by_group = outputs, groups
    zero_points = np.zeros(by_group, np.int64)
    if "zero-points" in inputs:
        zero_points = drawn(f"{label} zero points", short_codes(dtype), by_group)
    elif "midpoint" in inputs:
        zero_points += 2 ** (lookup(dtype).bits - 1)
    if "left" in args:
        a_scales = _float_scales(args["left"], inputs, (rows, groups), f"{label} a")
        b_scales = _float_scales(dtype, inputs, by_group, f"{label} b")
        return operands.with_weights(args | {"a_scales": a_scales}, codes, b_scales * factor, codes)
    multiples = _multiples(args) if factor == 1 else _POWERS_OF_TWO
    scales = _unlike_neighbours(f"{label} scales", multiples, by_group) * _unit(dtype)
    if "tensor-scale" in inputs:
        args, factor = args | {"tensor_scale": np.float32(factor / 2)}, 1
    args = operands.with_weights(args, codes, scales * factor, zero_points)
    if "data" in args and factor != FINE:
        is_wide = factor == 1 and outputs >= _ROWS_FOR_WIDE_SCALES and columns <= 512
        return args | {"data": _with_further_numbers(args, scales * factor, label, is_wide)}
    return args


@cache_by_dtype
def _unit(dtype: str) -> float:
    """The scale under which the largest code is about 1."""
    codes, values = operands.levels(dtype)
    largest = np.abs(values[np.isin(codes, short_codes(dtype))]).max()
    return 2.0 ** -math.ceil(math.log2(largest))


def _multiples(args: Values) -> Array:
    """A kernel may apply a row's scale after it has rounded, which only a power of two survives."""
    dtype = lookup_any(args["dtype"])
    is_power_of_two = dtype.name == "ggml_mxfp4" or (dtype.block and dtype.block.scale == E8M0)
    if dtype.bits > 5 or is_power_of_two or not operands.group_size(args) or "iq4" in dtype.name:
        return _POWERS_OF_TWO
    return np.arange(1, 4 if dtype.struct else 8)


def _unlike_neighbours(label: str, choices: Array, shape: tuple[int, int]) -> Array:
    moves = drawn(label, np.arange(1, len(choices)), shape)
    moves[:, 0] = moves[:, 0].cumsum()
    return np.asarray(choices[moves.cumsum(axis=1) % len(choices)])


def _float_scales(dtype: str, inputs: Sequence[str], shape: tuple[int, int], label: str) -> Array:
    if lookup_any(dtype).block or "row-scales" in inputs:
        scales = _unlike_neighbours(label, _POWERS_OF_TWO, shape) / 16
    elif "tensor-scale" in inputs:
        scales = np.full(shape, 1 / 8 if label.endswith("a") else 1 / 2)
    else:
        scales = np.ones(shape)
    return scales.astype(np.float32)


def _with_further_numbers(args: Values, scales: Array, label: str, is_wide: bool) -> bytes:
    """ggml's blocks, with signs for their scales, and with scales for their parts and minimums."""
    dtype, struct = args["dtype"], struct_of(args["dtype"])
    blocks = np.frombuffer(args["data"], np.uint8).reshape(scales.size, -1).copy()
    unit = float(scales.min())
    for place, factors in enumerate((struct.scales, struct.added, struct.subtracted)):
        for numbers in factors:
            own, shape = f"{label} {place} {numbers.length}", (len(blocks), numbers.length)
            if numbers.dtype == "float16":
                sizes = drawn(own, np.arange(1, 4), shape) * unit if place else scales
                signs = drawn(f"{own} signs", np.array([1, -1]), shape)
                operands.write_numbers(dtype, numbers, blocks, sizes.reshape(shape) * signs)
            elif numbers is struct.scales[0]:  # NVFP4 has four to a block
                shares = drawn(own, np.array([1, 2]), shape)
                operands.write_numbers(dtype, numbers, blocks, scales.reshape(-1, 1) * shares)
            elif is_wide:
                write_codes(struct, numbers, blocks, drawn(own, np.arange(256), shape))
            else:
                operands.write_numbers(dtype, numbers, blocks, drawn(own, np.arange(1, 8), shape))
    return blocks.tobytes()


def lowest_bit(numbers: Array) -> float:
    """The largest power of two of which each of these is a whole number, down to 2^-40."""
    bits = 0
    for piece in np.array_split(numbers.ravel(), numbers.size // CHUNK + 1):
        bits |= int(np.bitwise_or.reduce((piece * 2.0**40).astype(np.int64)))
    return (bits & -bits or 1) / 2.0**40
