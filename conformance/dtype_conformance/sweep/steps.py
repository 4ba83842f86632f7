"""Where the right answer to a cast can change, as the input's code counts up.

All that rounding asks of the bits under a tie's bit is whether any is set. So in an aligned block
of codes that differ only in those bits, the first code has an answer and a kind of its own, and all
the others share one.
"""

import numpy as np

from dtype_reference.casts.exact import leading_exponent, read
from dtype_reference.dtypes import BUILT_IN, Array, format_of, lookup, lookup_any
from dtype_spec.errors import NoVerdictError

# No longer than a float32's binade, so that no block holds two exponents.
_MOST_BLOCK_BITS = 23


def input_count(source: str) -> int:
    dtype = lookup(source)
    if dtype.bits > 32:
        raise NoVerdictError(
            f"{source} has 2^{dtype.bits} inputs, and a sweep takes sources of up to 32 bits. "
            "`dtypeproof fuzz` searches the wider ones."
        )
    return 2 if dtype.kind == "bool" else 1 << dtype.bits


def block_bits(source: str, target: str, start: int, end: int, wraps: bool) -> int:
    """log2 of the length of the blocks in [start, end), whose inputs have one sign.

    `wraps` says that a number past an integer's range is judged, and by its low bits.
    """
    if lookup_any(source).bits < 32 or source not in BUILT_IN:
        return 0
    # Blocks grow and then shrink as numbers grow, so the shortest is at one of the ends.
    ends = read(lookup(source), np.array([start, end - 1], np.uint32))
    binades, new = leading_exponent(ends), lookup(target)
    if new.kind == "float":
        fmt = format_of(lookup(target))
        half_steps = np.maximum(binades, fmt.min_exponent) - fmt.mantissa_bits - 1
    elif new.kind == "bool":
        return _MOST_BLOCK_BITS
    else:
        # Past the range there is one answer, or none; a wrap needs numbers whose low bits are 0.
        range_bits = 0 if new.kind == "unsigned" and ends.negative.all() else new.bits
        if (ends.exponent >= new.bits if wraps else binades >= range_bits).all():
            return _MOST_BLOCK_BITS
        half_steps = -1
    return int(np.clip((half_steps - ends.exponent).min(), 0, _MOST_BLOCK_BITS))


def step_starts(start: int, end: int, bits: int) -> Array:
    """The first code of each step in [start, end), in order, for blocks of 2**bits codes."""
    if bits <= 1:
        return np.arange(start, end)
    blocks = np.arange(start >> bits << bits, end, 1 << bits)
    starts = np.stack([blocks, blocks + 1], axis=1).ravel()
    return np.append(start, starts[(starts > start) & (starts < end)])
