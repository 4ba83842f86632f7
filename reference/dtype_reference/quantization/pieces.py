"""Work a formula on a long array in pieces, so that its intermediate arrays stay small."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dtype_reference.casts.speed import CHUNK
from dtype_reference.dtypes import Array


def in_pieces(formula: Callable[..., Array], result_type: type, *arrays: Array) -> Array:
    """`formula(*arrays)` as `result_type`. The formula is elementwise, and the arrays broadcast."""
    results: Array = np.empty(np.broadcast(*arrays).shape, result_type)
    access: list[Any] = [["readonly"]] * len(arrays) + [["writeonly"]]
    pieces = np.nditer(
        [*arrays, results],
        flags=["external_loop", "buffered", "zerosize_ok"],
        op_flags=access,
        buffersize=CHUNK,
    )
    with pieces:
        for *given, result in pieces:
            result[:] = formula(*given)
    return results
