"""A call with fewer distinct inputs, each of which keeps its number of draws."""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.areas.stochastic.draws import runs
from dtype_spec.calls import Call


def smaller(call: Call) -> Iterator[Call]:
    _, counts = runs(call.args["codes"])
    if counts.size > 1:
        middle = int(counts[: counts.size // 2].sum())
        arrays = {name: arg for name, arg in call.args.items() if isinstance(arg, np.ndarray)}
        for half in slice(middle), slice(middle, None):
            yield Call(call.op, call.args | {name: array[half] for name, array in arrays.items()})
