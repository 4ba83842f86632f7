"""Short cuts for casts. None changes an answer, and each is tested against the plain way."""

from collections.abc import Callable
from functools import partial

import numpy as np

from dtype_reference.dtypes import Array, DType, code_type

Convert = Callable[[Array], Array]

# Small enough that the working arrays stay in the processor's cache.
CHUNK = 1 << 14
# A table pays for itself once the array is longer than the table can be.
LONGEST_TABLE = 1 << 20


def top_bit(values: Array) -> Array:
    """`int.bit_length() - 1` of each uint64, read from a float64's exponent. For zero, -1023."""
    # Clearing each bit under a set bit stops the conversion from rounding up to a power of two.
    sparse = values & ~(values >> 1)
    field = sparse.astype(np.float64).view(np.int64) >> 52
    return np.asarray(field - 1023)


def runs(codes: Array) -> tuple[Array, Array]:
    """The code of each run of equal codes in a flat array, and the length of that run."""
    is_first = np.append(codes.size > 0, codes[1:] != codes[:-1])
    starts = np.flatnonzero(is_first)
    return codes[starts], np.diff(starts, append=codes.size)


def convert_quickly(convert: Convert, source: DType, target: DType, codes: Array) -> Array:
    """`convert(codes)`. A long cast works out each distinct answer once, and looks the rest up."""
    sticky_bits = _sticky_bits(source, target)
    table_size = 1 << (source.bits - sticky_bits)
    if table_size <= LONGEST_TABLE <= codes.size:
        distinct_codes = np.arange(table_size).astype(codes.dtype) << sticky_bits
        table = _in_chunks(convert, target, distinct_codes)
        convert = partial(_look_up, table, sticky_bits)
    return _in_chunks(convert, target, codes)


def _in_chunks(convert: Convert, target: DType, codes: Array) -> Array:
    results = np.empty(codes.size, code_type(target))
    for start in range(0, codes.size, CHUNK):
        results[start : start + CHUNK] = convert(codes[start : start + CHUNK])
    return results


def _sticky_bits(source: DType, target: DType) -> int:
    """How many low bits of a code can be folded into the bit above them.

    Under the bit that marks a tie, all that rounding asks is whether any bit is set. So a float32
    has no more distinct bfloat16 answers than its top 17 bits and one more can tell apart.
    """
    old, new = source.format, target.format
    # A target that reaches further down needs the low bits of the source's subnormals.
    if old is None or new is None or new.min_exponent < old.min_exponent:
        return 0
    # In another format, a number may differ from a NaN only in those bits.
    if old.specials != "ieee":
        return 0
    return max(old.mantissa_bits - new.mantissa_bits - 2, 0)


def _look_up(table: Array, sticky_bits: int, codes: Array) -> Array:
    high_bits = codes >> sticky_bits
    sticky = (high_bits << sticky_bits) != codes
    return np.asarray(table.take(high_bits | sticky))
