"""Simpler calls: with fewer distinct inputs, with equal ones together, or with fewer draws."""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.planning.shapes import TILE
from dtype_reference.casts.speed import runs
from dtype_reference.dtypes import Array
from dtype_spec.calls import Call

# With fewer draws than this, a fault in the odds of one input might not show again.
_ENOUGH_DRAWS = 2**16
# So few runs are short to write at any length, so their draws are worth more than a shorter call.
_FEW_RUNS = 16


def smaller(call: Call) -> Iterator[Call]:
    codes = call.args["codes"]
    run_codes, _ = runs(codes)
    _, firsts = np.unique(run_codes, return_index=True)
    distinct = run_codes[np.sort(firsts)]
    if distinct.size > 1:
        is_in_first_half = np.isin(codes, distinct[: distinct.size // 2])
        yield _part(call, is_in_first_half)
        yield _part(call, ~is_in_first_half)
    elif "random" in call.args and (np.diff(call.args["random"]) <= 0).any():
        _, each_value_once = np.unique(call.args["random"], return_index=True)
        yield _part(call, each_value_once)
    if distinct.size < run_codes.size <= _ENOUGH_DRAWS:
        yield _part(call, np.argsort(codes, kind="stable"))  # runs are short to write
    # A kernel may take only whole tiles, and so decline those calls.
    middle = codes.size // 2 // TILE * TILE
    if middle >= (TILE if run_codes.size > _FEW_RUNS else _ENOUGH_DRAWS):
        yield _part(call, slice(middle))
        yield _part(call, slice(middle, None))


def _part(call: Call, elements: Array | slice) -> Call:
    arrays = [name for name in ("codes", "random") if name in call.args]
    return Call(call.op, call.args | {name: call.args[name][elements] for name in arrays})
