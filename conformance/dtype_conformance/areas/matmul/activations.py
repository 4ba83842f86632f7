"""Activations that come through a kernel unchanged, whether or not it quantises them.

No one dense family suits both common quantisers. Each run of 16 holds the extremes that give its
quantiser a step of exactly one unit, over a block of any size.
"""

import numpy as np

from dtype_conformance.areas.matmul import operands
from dtype_conformance.areas.matmul.weights import drawn, short_codes
from dtype_conformance.planning.grids import noise_words
from dtype_reference.dtypes import Array
from dtype_spec.calls import Values

RUN = 16
UNIT = 2.0**-7
PEAK = 127 * UNIT


def dense(args: Values, family: str, shape: tuple[int, int], label: str, largest: int) -> Array:
    """No activation is 0. But for the extremes, they are at most `largest` units."""
    if "left" in args:
        codes, values = operands.levels(args["left"])
        is_chosen = np.isin(codes, short_codes(args["left"])) & (values != 0)
        return drawn(label, values[is_chosen & (np.abs(values) <= largest)], shape)
    sizes = np.arange(1, largest + 1) + (0.75 if family == "between" else 0)
    units = drawn(label, np.stack([sizes, -sizes], axis=1).ravel(), shape).astype(np.float64)
    rows, columns = shape
    starts = np.arange(0, columns, RUN)
    lengths = np.minimum(RUN, columns - starts)
    places = drawn(f"{label} places", np.arange(RUN), (rows, len(starts)))
    extremes = starts + places % lengths
    if family == "minmax":
        np.put_along_axis(units, extremes, 127, axis=1)
        np.put_along_axis(units, starts + (places + 1) % lengths, -128, axis=1)
        units[:, starts[lengths == 1]] = 0  # it has no room for both
    else:
        signs = drawn(f"{label} signs", np.array([1, -1]), extremes.shape)
        np.put_along_axis(units, extremes, 127 * signs, axis=1)
    return units * UNIT


def thinned(numbers: Array, parts: int, turn: int) -> Array:
    """Each row keeps one of every `parts` runs, and the rows and the calls take turns."""
    rows, columns = numbers.shape
    turns = np.arange(rows)[:, np.newaxis] + turn * rows
    runs_from_the_end = (columns - 1) // RUN - np.arange(columns) // RUN
    return np.where((runs_from_the_end - turns) % parts == 0, numbers, 0)


def sparse(shape: tuple[int, int], among: Array, count: int, turn: int) -> Array:
    """Each row has ones in `count` columns, which the rows and the calls take from `among` in turn.

    A call has one sign, as a quantiser with a zero point cannot keep both 1 and -1.
    """
    rows, _ = shape
    taken = among[(np.arange(rows * count) + turn * rows * count) % len(among)]
    numbers = np.zeros(shape)
    np.put_along_axis(numbers, taken.reshape(rows, count), -1 if turn % 2 else 1, axis=1)
    return numbers


def edges_first(columns: int, label: str) -> Array:
    """Every column: the last and the first ones, and then the rest in no order."""
    keys = noise_words(label, columns).astype(np.float64)
    ends = np.array([-1, 0, -2, 1])[:columns]
    keys[ends] = np.arange(len(ends)) * 2.0**64 - 2.0**70
    return np.asarray(keys.argsort(kind="stable"))
