"""JAX's elementwise operators, on the CPU."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import jax.numpy as jnp
import numpy as np

from dtype_conformance.adapters.jax.casts import jax_type
from dtype_reference.dtypes import Array

# Each length costs a compilation, so operands go in blocks of one length.
_COLUMNS = 2**14 - 1

_Elementwise = Callable[[str, str, Array], Any]


def _in_blocks(elementwise: _Elementwise) -> _Elementwise:
    @wraps(elementwise)
    def on_each_block(operator: str, dtype: str, operands: Array) -> Any:
        count = operands.shape[1]
        if not count:
            return elementwise(operator, dtype, operands)
        # The filler goes first, so that the last operands meet the tail of the vector loop.
        filler = -count % _COLUMNS
        padded = np.pad(operands, [(0, 0), (filler, 0)])
        blocks = np.split(padded, padded.shape[1] // _COLUMNS, axis=1)
        return np.concatenate([elementwise(operator, dtype, block) for block in blocks])[filler:]

    return on_each_block


@_in_blocks
def elementwise(operator: str, dtype: str, operands: Array) -> Any:
    if operator == "fma":
        raise NotImplementedError("it has no fma")
    if dtype.startswith("float6_"):
        raise NotImplementedError("its CPU backend has no fp6")
    return np.asarray(getattr(jnp, operator)(*operands.view(jax_type(dtype))))
