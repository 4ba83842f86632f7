"""Speed for long casts: work out each distinct answer once, and look the rest up.

Under the bit that marks a tie, all that rounding asks is whether any bit is set. So a float32
has no more distinct bfloat16 answers than its top 17 bits and one "sticky" bit can tell apart.
"""

from collections.abc import Callable

import numpy as np

from dtype_reference.dtypes import Array, lookup
from dtype_reference.formats import FORMATS, min_exponent

# A table pays for itself once the array is longer than the table can be.
LONGEST_TABLE = 1 << 20
CHUNK = 1 << 15


def sticky_bits(source: str, target: str) -> int | None:
    """How many low bits of a code count only as a whole, or None if a table would be too long."""
    bits, sticky = lookup(source).bits, 0
    if source in FORMATS and target in FORMATS:
        old, new = FORMATS[source], FORMATS[target]
        # A target that reaches further down needs the low bits of the source's subnormals.
        if min_exponent(new) >= min_exponent(old):
            sticky = max(old.mantissa_bits - new.mantissa_bits - 2, 0)
    return sticky if 1 << bits - sticky <= LONGEST_TABLE else None


def by_table(convert: Callable[[Array], Array], bits: int, sticky: int, codes: Array) -> Array:
    """`convert(codes)`, where the `sticky` low bits of a code only mark the bit above them."""
    table = convert(np.arange(1 << bits - sticky).astype(codes.dtype) << sticky)
    results = np.empty(codes.size, table.dtype)
    for start in range(0, codes.size, CHUNK):
        chunk = codes[start : start + CHUNK]
        results[start : start + CHUNK] = table.take(
            chunk >> sticky | (chunk & (1 << sticky) - 1 != 0)
        )
    return results
