"""What an encoder owes its user. It may choose any scales, negative ones too."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from dtype_conformance.expectation import Breach, Condition
from dtype_reference import bitsandbytes
from dtype_reference.dtypes import Array
from dtype_reference.quantization.pieces import in_pieces
from dtype_spec.calls import Values

# An encoder may round its scale to bfloat16 after it has chosen its codes.
_SCALE_ROUNDING = 2.0**-8
# The squared error may be this many times the plain recipe's: in a block, and in a whole tensor.
_RATIO_IN_A_BLOCK, _RATIO_IN_ALL = 2, 1.25
# A few numbers may lie on the plain recipe's levels by luck. So a block is also allowed this error
# in each, as a share of its largest magnitude, and a short tensor is judged only by its blocks.
_ALLOWANCE = 1 / 32
_LONG_ENOUGH = 1024
_BLOCKS_AT_A_TIME = 512


class _Encoded(NamedTuple):
    """Flat, with an entry for each number."""

    numbers: Array
    scales: Array
    decoded: Array


def _encoded(args: Values, data: bytes, absmax: Array) -> _Encoded:
    numbers = args["reals"].ravel()
    codes = bitsandbytes.unpacked(data, numbers.size)
    scales = bitsandbytes.spread(absmax, args["block_size"], numbers.size)
    decoded = bitsandbytes.levels_of(args["quant_type"]).take(codes)
    decoded *= scales
    return _Encoded(numbers, scales, decoded)


def _of_a_sound_answer(judge: Callable[[Values, _Encoded], Breach | None]) -> Condition:
    def condition(args: Values, result: Values) -> Breach | None:
        if not np.isfinite(result["absmax"]).all():
            block = np.isfinite(result["absmax"]).argmin()
            return Breach(
                "a scale is not finite", f"block {block} has an `absmax` of no finite size"
            )
        try:
            encoded = _encoded(args, result["data"], result["absmax"])
        except ValueError as error:
            return Breach("the result has the wrong size", str(error))
        return judge(args, encoded)

    return condition


def _nearest_values(quant_type: str, numbers: Array, scales: Array) -> Array:
    quotients = np.zeros(numbers.shape)
    np.divide(numbers, scales, out=quotients, where=scales != 0, dtype=np.float64)
    codes = bitsandbytes.nearest_codes(quant_type, quotients)
    return np.asarray(bitsandbytes.levels_of(quant_type).take(codes) * scales)


def _is_too_far(quant_type: str, numbers: Array, scales: Array, decoded: Array) -> Array:
    nearest = _nearest_values(quant_type, numbers, scales)
    slack = 2.01 * _SCALE_ROUNDING * np.abs(numbers, dtype=np.float64)
    return np.asarray(np.abs(decoded - numbers) > np.abs(nearest - numbers) + slack)


def _nearest(args: Values, encoded: _Encoded) -> Breach | None:
    wrong = in_pieces(partial(_is_too_far, args["quant_type"]), bool, *encoded)
    if not wrong.any():
        return None
    numbers, scales, decoded = encoded
    first, nearest = wrong.argmax(), _nearest_values(args["quant_type"], numbers, scales)
    return Breach(
        "a code is not the nearest",
        f"number {first} of the flattened tensor is {numbers[first]:.9g}. Under the scale "
        f"{scales[first]:.9g} it comes back as {decoded[first]:.9g}, not {nearest[first]:.9g}",
        wrong.reshape(args["reals"].shape),
    )


def _squared_errors(encoded: _Encoded, starts: Array) -> Array:
    """Of each block."""
    differences = encoded.decoded - encoded.numbers
    differences *= differences
    return np.add.reduceat(differences, starts)


def _plain_errors(args: Values) -> tuple[Array, Array]:
    """Each block's squared error under the plain recipe, and its largest magnitude."""
    size, numbers = args["block_size"], args["reals"].ravel()
    errors, amax = [], []
    for piece in np.split(numbers, range(0, numbers.size, size * _BLOCKS_AT_A_TIME)[1:]):
        data, own_amax = bitsandbytes.quantize(args["quant_type"], piece, size)
        plain = _encoded(args | {"reals": piece}, data, own_amax)
        errors.append(_squared_errors(plain, np.arange(0, piece.size, size)))
        amax.append(own_amax)
    return np.concatenate(errors), np.concatenate(amax)


def _near_the_plain_error(args: Values, encoded: _Encoded) -> Breach | None:
    size, count = args["block_size"], encoded.numbers.size
    starts = np.arange(0, count, size)
    errors = _squared_errors(encoded, starts)
    plain_errors, amax = _plain_errors(args)
    squares = amax.astype(np.float64) ** 2
    lengths = np.minimum(size, count - starts)
    wrong = errors > _RATIO_IN_A_BLOCK * plain_errors + lengths * squares * _ALLOWANCE**2
    if wrong.any():
        block = wrong.argmax()
        return Breach(
            "a block's error is too large",
            f"block {block} has the largest magnitude {amax[block]:.9g}, and gets the scale "
            f"{encoded.scales[block * size]:.9g}. Its squared error is {errors[block]:.3g}, and "
            f"the plain recipe's is {plain_errors[block]:.3g}",
            wrong.repeat(size)[:count].reshape(args["reals"].shape),
        )
    # Each block counts alike, whatever its size of number.
    weights = np.divide(1, squares, out=np.zeros_like(squares), where=squares > 0)
    total, plain_total = np.sum(errors * weights), np.sum(plain_errors * weights)
    if count < _LONG_ENOUGH or total <= _RATIO_IN_ALL * plain_total + count * _SCALE_ROUNDING**2:
        return None
    return Breach(
        "the error is too large",
        f"relative to each block's largest magnitude, the mean squared error is "
        f"{total / count:.3g}, and the plain recipe's is {plain_total / count:.3g}",
    )


CONDITIONS = {
    ("bnb_quantize", "nearest"): _of_a_sound_answer(_nearest),
    ("bnb_quantize", "error"): _of_a_sound_answer(_near_the_plain_error),
}
