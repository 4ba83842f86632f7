"""Where the right answer to a cast can change, as the input's code counts up.

All that rounding asks of the bits under a tie's bit is whether any is set. So in an aligned block
of codes that differ only in those bits, the first code has an answer and a kind of its own, and all
the others share one.
"""

import numpy as np

from dtype_conformance.sweep.question import Question
from dtype_reference.casts.exact import Exact, leading_exponent, read
from dtype_reference.dtypes import BUILT_IN, Array, DType, lookup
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


def block_bits(question: Question, start: int, end: int) -> int:
    """log2 of the length of the blocks in [start, end), whose inputs have one sign."""
    if question.source not in BUILT_IN or lookup(question.source).bits < 32:
        return 0
    target = lookup(question.target)
    # A chop of an integer rounds it to float32 first, which has the finer steps.
    if question.options["rounding"] == "chop" and question.source != "float32":
        target = lookup("float32")
    if target.kind == "bool":
        return _MOST_BLOCK_BITS

    # Blocks grow and then shrink as numbers grow, so the shortest is at one of the ends.
    ends = read(lookup(question.source), np.array([start, end - 1], np.uint32))
    if target.format:
        binades = np.maximum(leading_exponent(ends), target.format.min_exponent)
        tie_exponents = binades - target.format.mantissa_bits - 1
    elif _are_alike_past_the_range(question, ends, target):
        return _MOST_BLOCK_BITS
    else:
        tie_exponents = np.array(-1)
    bits_under_a_tie = (tie_exponents - ends.exponent).min()
    return int(np.clip(bits_under_a_tie, 0, _MOST_BLOCK_BITS))


def _are_alike_past_the_range(question: Question, ends: Exact, integer: DType) -> bool:
    """Whether all the numbers between these two overflow, and have one answer or none."""
    if "overflow" in question.rules and question.options["overflow"] == "nonsaturate":
        # They wrap, and so are alike only if the bits that are kept are all 0.
        return bool((ends.exponent >= integer.bits).all())
    range_bits = 0 if integer.kind == "unsigned" and ends.negative.all() else integer.bits
    return bool((leading_exponent(ends) >= range_bits).all())


def step_starts(start: int, end: int, bits: int) -> Array:
    """The first code of each step in [start, end), in order, for blocks of 2**bits codes."""
    if bits <= 1:
        return np.arange(start, end)
    blocks = np.arange(start - start % 2**bits, end, 2**bits)
    starts = np.add.outer(blocks, [0, 1]).ravel()
    return np.append(start, starts[(starts > start) & (starts < end)])
