"""JAX's casts, on the CPU."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from dtype_reference.dtypes import Array
from dtype_spec.dtypes import GROUPS

# Each length costs a compilation, so arrays go in blocks of one length. It is odd, which leaves
# the vector loop a tail.
_BLOCK = 2**14 - 1

_Cast = Callable[[str, str, Array], Array]


def _in_blocks(cast: _Cast) -> _Cast:
    @wraps(cast)
    def cast_each_block(source: str, target: str, codes: Array) -> Array:
        # The last block is filled up from the start.
        blocks = list(np.resize(codes, (math.ceil(codes.size / _BLOCK), _BLOCK)))
        if not codes.size:
            # An empty array of a dtype that its backend lacks aborts, so find that out first.
            cast(source, target, np.zeros(_BLOCK, codes.dtype))
            blocks = [codes]
        results = [cast(source, target, block) for block in blocks]
        for block, result in zip(blocks, results, strict=True):
            # Cutting off the filler must not hide a wrong length.
            if result.shape != block.shape:
                raise RuntimeError(f"it gave the shape {result.shape} for {block.shape}")
        return np.concatenate(results)[: codes.size]

    return cast_each_block


@_in_blocks
def cast(source: str, target: str, codes: Array) -> Array:
    old = jax_type(source)
    new = jax_type(target)
    try:
        return np.asarray(jnp.asarray(codes.view(old)).astype(new))
    except jax.errors.JaxRuntimeError as error:
        if "float6_" in source + target:
            raise NotImplementedError(f"its CPU backend has no fp6: {error}") from None
        raise


def jax_type(dtype: str) -> Any:
    if dtype not in GROUPS["castable"] or not hasattr(jnp, dtype):
        raise NotImplementedError(f"it has no {dtype}")
    return getattr(jnp, dtype)
