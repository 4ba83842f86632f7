"""A call's answers, read as draws between two neighbours. A run of equal inputs is read as one."""

from typing import NamedTuple

import numpy as np

from dtype_reference import cast
from dtype_reference.casts.exact import read
from dtype_reference.casts.rounding import neighbour_below
from dtype_reference.dtypes import Array, format_of, lookup
from dtype_spec.arrays import CODES, show_code
from dtype_spec.calls import Values


class Draws(NamedTuple):
    source: str
    target: str
    # For each run of equal inputs.
    codes: Array
    counts: Array
    fractions: Array  # of a step, from its neighbour nearer to zero
    inner: Array  # that neighbour
    outer: Array  # the other, or what overflow gives
    # For each element.
    got: Array
    is_away: Array
    is_stray: Array  # it is neither neighbour

    @property
    def starts(self) -> Array:
        return np.asarray(np.cumsum(self.counts) - self.counts)

    @property
    def aways(self) -> Array:
        """How many of each run went away from zero."""
        return np.asarray(np.add.reduceat(self.is_away, self.starts, dtype=np.int64))

    def run_of(self, element: int) -> int:
        return int(np.searchsorted(self.starts, element, "right")) - 1

    def shown(self, run: int) -> str:
        return show_code(self.source, int(self.codes[run]))


def runs(codes: Array) -> tuple[Array, Array]:
    """The input of each run, and its length."""
    starts = np.flatnonzero(np.append(codes.size > 0, codes[1:] != codes[:-1]))
    return codes[starts], np.diff(starts, append=codes.size)


def read_draws(args: Values, result: Values) -> Draws:
    """The result must be as long as the input."""
    source, target = args["source"], args["target"]
    codes, counts = runs(args["codes"])
    number, fmt = read(lookup(source), codes), format_of(lookup(target))
    below, remainder = neighbour_below(number, fmt)
    inner = cast(source, target, codes, rounding="toward-zero", overflow="saturate-finite")
    down, up = (cast(source, target, codes, rounding=way) for way in ("down", "up"))
    outer = np.where(number.negative, down, up)
    if fmt.bits < 16 or fmt.specials != "ieee":  # such a format may saturate infinity too
        inner = np.where(number.infinite, cast(source, target, codes, overflow="saturate"), inner)
    # Where saturation may follow the rounding, the odds cannot be seen.
    is_past_the_top = (below >= fmt.largest) | number.infinite | number.nan
    fractions = np.where(is_past_the_top, 0, remainder / 2.0**64)

    got = result["codes"]
    is_moved = np.repeat(inner, counts) != got
    is_stray = is_moved & (np.repeat(outer, counts) != got)
    # Other bits may still be the same code, as any NaN is as good as another.
    if is_stray.any():
        is_moved = CODES.differs(np.repeat(inner, counts), got, target)
        is_stray = is_moved & CODES.differs(np.repeat(outer, counts), got, target)
    is_away = is_moved & np.repeat(~is_past_the_top, counts)
    return Draws(source, target, codes, counts, fractions, inner, outer, got, is_away, is_stray)
