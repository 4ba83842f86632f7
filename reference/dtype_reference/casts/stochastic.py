"""Stochastic rounding with N random bits, as section 4.7.4 of P3109's interim report 4.0 has it.

A magnitude lies a fraction f of a step above its neighbour below. f * 2**N is rounded to a whole
number c, and the magnitude takes its neighbour above for c of the 2**N values of the random bits.
"""

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.casts.casting import to_float
from dtype_reference.casts.exact import leading_exponent, read
from dtype_reference.casts.rounding import Rounding, divide, takes_above
from dtype_reference.casts.speed import runs
from dtype_reference.dtypes import Array, checked_values, code_type, format_of, lookup, whole_number

# How each variant rounds f * 2**N.
VARIANTS: dict[str, Rounding] = {"A": "toward-zero", "B": "nearest-away", "C": "nearest-even"}


def stochastic_cast_from_bits(
    source: str,
    target: str,
    codes: ArrayLike,
    random: ArrayLike,
    random_bits: int,
    *,
    variant: str = "C",
) -> Array:
    """Cast codes to a float. `random` has, for each, an unsigned number of `random_bits` bits."""
    if variant not in VARIANTS:
        raise ValueError(f"{variant!r} is not one of the variants {', '.join(VARIANTS)}")
    if whole_number(random_bits) > 32:
        raise ValueError(f"`random_bits` may be 32 at most, not {random_bits}")
    old, new = lookup(source), lookup(target)
    fmt = format_of(new)
    inputs = checked_values(codes, lookup(f"uint{old.bits}"))
    noise = checked_values(random, lookup(f"uint{random_bits}"))
    if noise.shape != inputs.shape:
        raise ValueError(f"`random` must have the shape {inputs.shape}, not {noise.shape}")

    # Equal inputs differ only in their noise, so all else is worked out once for each run of them.
    firsts, lengths = runs(inputs.ravel())
    number = read(old, firsts)
    step_exponent = np.maximum(leading_exponent(number), fmt.min_exponent) - fmt.mantissa_bits
    steps, remainder = divide(number, step_exponent)
    chances = remainder >> (64 - random_bits)
    chances += takes_above(VARIANTS[variant], number.negative, chances, remainder << random_bits)

    def neighbour(whole_steps: Array) -> Array:
        """It needs no more rounding, but it may overflow."""
        exact = number._replace(significand=whole_steps, exponent=step_exponent)
        code = to_float(exact, fmt, "nearest-even", "nonsaturate", "keep")
        return code.astype(code_type(new)).repeat(lengths)

    goes_above = chances.repeat(lengths) + noise.ravel() >= 2**random_bits
    below, above = neighbour(steps), neighbour(steps + 1)
    # `np.where` takes ten times as long over flags that follow no pattern.
    results = below * ~goes_above + above * goes_above
    return np.reshape(results, inputs.shape)
