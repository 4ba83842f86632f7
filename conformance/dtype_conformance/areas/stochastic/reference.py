"""The reference's stochastic casts.

Each call seeds its noise with its own number. So no two calls share their noise, and yet a run that
makes the same calls gets the same answers.
"""

import itertools

import numpy as np

from dtype_reference.casts import stochastic
from dtype_reference.dtypes import Array

_BITS = 32
# A whole call's working arrays would not stay in the processor's cache.
_CHUNK = 1 << 17

_calls = itertools.count()


def stochastic_cast(source: str, target: str, codes: Array) -> Array:
    generator = np.random.default_rng(next(_calls))
    results = []
    for chunk in np.split(codes, range(_CHUNK, codes.size, _CHUNK)):
        noise = generator.integers(2**_BITS, size=chunk.size, dtype=np.uint32)
        results.append(stochastic.stochastic_cast_from_bits(source, target, chunk, noise, _BITS))
    return np.concatenate(results)


def stochastic_cast_from_bits(
    source: str, target: str, codes: Array, random: Array, random_bits: int, variant: str = "any"
) -> Array:
    options = {} if variant == "any" else {"variant": variant}
    # As matrices, so that the spec is put to the keeping of a shape too.
    [row] = stochastic.stochastic_cast_from_bits(
        source, target, codes[None], random[None], random_bits, **options
    )
    return np.asarray(row)
