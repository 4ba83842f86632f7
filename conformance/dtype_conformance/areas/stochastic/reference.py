"""The reference's stochastic casts. Its noise is seeded, so its answers never vary."""

import numpy as np

from dtype_reference.casts import stochastic
from dtype_reference.dtypes import Array

_BITS = 32
# A whole call's working arrays would not stay in the processor's cache.
_CHUNK = 1 << 15


def stochastic_cast(source: str, target: str, codes: Array) -> Array:
    noise = np.random.PCG64(codes.size).random_raw(codes.size) >> (64 - _BITS)
    edges = range(_CHUNK, codes.size, _CHUNK)
    chunks = zip(np.split(codes, edges), np.split(noise, edges), strict=True)
    return np.concatenate(
        [stochastic.stochastic_cast_from_bits(source, target, *chunk, _BITS) for chunk in chunks]
    )


def stochastic_cast_from_bits(
    source: str, target: str, codes: Array, random: Array, random_bits: int, variant: str = "any"
) -> Array:
    options = {} if variant == "any" else {"variant": variant}
    # As matrices, so that the spec is put to the keeping of a shape too.
    [row] = stochastic.stochastic_cast_from_bits(
        source, target, codes[None], random[None], random_bits, **options
    )
    return np.asarray(row)
