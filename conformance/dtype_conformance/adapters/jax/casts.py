"""JAX's casts, on the CPU and with 64-bit types switched on."""

import math

import jax
import jax.numpy as jnp
import numpy as np

from dtype_conformance.adapters.arrays import NumpyTypes
from dtype_reference.dtypes import Array
from dtype_spec.dtypes import GROUPS

jax.config.update("jax_enable_x64", True)

# Each length costs a compilation, so arrays go in blocks of one length. It is odd, which leaves
# the vector loop a tail.
_BLOCK = 2**14 - 1

_types = NumpyTypes({name: getattr(jnp, name) for name in GROUPS["castable"] if hasattr(jnp, name)})


def cast(source: str, target: str, codes: Array) -> Array:
    old, new = _types.dtype(source), _types.dtype(target)
    if not codes.size:
        # An empty array of a dtype that its backend lacks aborts, so find that out first.
        cast(source, target, np.zeros(1, codes.dtype))
    blocks = _blocks(codes.view(old))
    try:
        results = [np.asarray(jnp.asarray(block).astype(new)) for block in blocks]
    except jax.errors.JaxRuntimeError as error:
        if "float6_" in source + target:
            raise NotImplementedError(f"its CPU backend has no fp6: {error}") from None
        raise
    for block, result in zip(blocks, results, strict=True):
        # Cutting off the filler must not hide a wrong length.
        if result.shape != block.shape:
            raise RuntimeError(f"it gave the shape {result.shape} for {block.shape}")
    return np.concatenate(results)[: codes.size]


def _blocks(numbers: Array) -> list[Array]:
    """The last is filled up from the start. An empty array goes as it is."""
    if not numbers.size:
        return [numbers]
    count = math.ceil(numbers.size / _BLOCK)
    return list(np.resize(numbers, (count, _BLOCK)))
