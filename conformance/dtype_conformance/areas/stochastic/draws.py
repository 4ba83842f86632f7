"""A call's answers, read as draws between two neighbours, and counted for each distinct input.

A long call is made of runs of equal inputs. So only each run's input is looked up, and the work for
each element is a comparison or two.
"""

from typing import NamedTuple

import numpy as np

from dtype_reference import cast
from dtype_reference.casts.exact import read
from dtype_reference.casts.rounding import neighbour_below
from dtype_reference.casts.speed import runs
from dtype_reference.dtypes import Array, format_of, lookup
from dtype_spec.arrays import CODES, show_code
from dtype_spec.calls import Values


class Draws(NamedTuple):
    source: str
    target: str
    # For each distinct input.
    codes: Array
    counts: Array
    aways: Array  # how many of its draws went away from zero
    fractions: Array  # of a step, from its neighbour nearer to zero
    inner: Array  # that neighbour
    outer: Array  # the other, or what overflow gives
    # For each run of equal inputs.
    run_inputs: Array  # its place among the distinct inputs
    run_lengths: Array
    # For each element.
    got: Array
    is_away: Array
    is_stray: Array  # it is neither neighbour

    def element_inputs(self) -> Array:
        """The place of each element's input among the distinct ones."""
        return self.run_inputs.repeat(self.run_lengths)

    def shown(self, place: int) -> str:
        return show_code(self.source, int(self.codes[place]))


def read_draws(args: Values, result: Values) -> Draws:
    """The result must be as long as the input."""
    source, target = args["source"], args["target"]
    run_codes, run_lengths = runs(args["codes"])
    codes, run_inputs = np.unique(run_codes, return_inverse=True)

    def for_each_element(by_input: Array) -> Array:
        return np.asarray(by_input[run_inputs].repeat(run_lengths))

    def total_by_input(by_run: Array) -> Array:
        return np.bincount(run_inputs, by_run).astype(np.int64)

    number, fmt = read(lookup(source), codes), format_of(lookup(target))
    below, remainder = neighbour_below(number, fmt)
    inner = cast(source, target, codes, rounding="toward-zero", overflow="saturate-finite")
    down, up = (cast(source, target, codes, rounding=way) for way in ("down", "up"))
    outer = np.where(number.negative, down, up)
    if number.infinite.any() and _may_saturate_infinity(args):
        inner = np.where(number.infinite, cast(source, target, codes, overflow="saturate"), inner)
    # Where saturation may follow the rounding, the odds cannot be seen.
    is_past_the_top = (below >= fmt.largest) | number.infinite | number.nan
    fractions = np.where(is_past_the_top, 0, remainder / 2.0**64)

    got, inners, outers = result["codes"], for_each_element(inner), for_each_element(outer)
    is_moved = inners != got
    is_stray = is_moved & (outers != got)
    # Other bits may still be the same code, as any NaN is as good as another.
    if is_stray.any():
        is_moved = CODES.differs(inners, got, target)
        is_stray = is_moved & CODES.differs(outers, got, target)
    is_away = is_moved & for_each_element(~is_past_the_top)
    run_starts = np.cumsum(run_lengths) - run_lengths
    run_aways = np.add.reduceat(is_away.view(np.uint8), run_starts, dtype=np.uint32)
    return Draws(
        source,
        target,
        codes,
        total_by_input(run_lengths),
        total_by_input(run_aways),
        fractions,
        inner,
        outer,
        run_inputs,
        run_lengths,
        got,
        is_away,
        is_stray,
    )


def _may_saturate_infinity(args: Values) -> bool:
    """A cast to a small format may. One that is given its bits may be P3109's under SatFinite."""
    fmt = format_of(lookup(args["target"]))
    return fmt.bits < 16 or fmt.specials != "ieee" or "random" in args
