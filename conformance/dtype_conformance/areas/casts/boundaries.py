"""The source codes at which a cast is most likely to go wrong."""

from collections.abc import Sequence

import numpy as np

from dtype_reference.dtypes import Array, DType, code_type, lookup
from dtype_reference.formats.floats import Format
from dtype_spec.defined import cache_by_dtype

# A target with at most this many fraction bits has every one of its boundaries visited.
_DENSE_BITS = 10


def boundary_codes(source: str, target: str) -> Array:
    """Every code of a narrow source. Of a wide one, those on and beside each boundary. Sorted."""
    element = lookup(source)
    if element.bits <= (16 if element.kind == "float" else 8):
        return _every_code(source)
    item = code_type(element)
    if fmt := element.format:
        all_ones = np.uint64(2**fmt.bits - 1)
        magnitudes = (_beside(_float_magnitudes(fmt, lookup(target))) & all_ones).astype(item)
        magnitudes = _sorted_once_each(magnitudes)
        return _sorted_once_each(np.concatenate([magnitudes, magnitudes | item.type(fmt.sign_bit)]))
    magnitudes = _beside(_integer_magnitudes(element.bits, lookup(target))).astype(item)
    return _sorted_once_each(np.concatenate([magnitudes, -magnitudes]))


def _sorted_once_each(codes: Array) -> Array:
    """As `np.unique`, which is several times slower in some releases of NumPy."""
    codes = np.sort(codes)
    return np.asarray(codes[np.append(True, codes[1:] != codes[:-1])])


@cache_by_dtype
def _every_code(dtype: str) -> Array:
    element = lookup(dtype)
    return np.arange(2 if element.kind == "bool" else 2**element.bits).astype(code_type(element))


def _beside(magnitudes: list[Array]) -> Array:
    joined = np.concatenate(magnitudes)
    return np.concatenate([joined - np.uint64(1), joined, joined + np.uint64(1)])


def _float_magnitudes(fmt: Format, target: DType) -> list[Array]:
    width = fmt.mantissa_bits
    fields = np.arange(2**fmt.exponent_bits, dtype=np.uint64) << np.uint64(width)
    # Every exponent, however far from the target's range; then subnormals and NaN payloads.
    magnitudes = [fields, fields | np.uint64(2**width // 2)]
    magnitudes += [_single_bits(width), fields[-1] | _single_bits(width)]
    if fmt.specials != "ieee":  # the largest value ends no field
        magnitudes.append(np.array([fmt.largest], np.uint64))
    for exponent in _exponents(target):
        if 0 < exponent + fmt.bias < len(fields) - 1:
            magnitudes.append(fields[exponent + fmt.bias] | _fractions(width, exponent, target))
    if target.format and target.format.min_exponent <= fmt.min_exponent:
        magnitudes.append(_fractions(width, fmt.min_exponent, target))  # the subnormals of both
    return magnitudes


def _integer_magnitudes(bits: int, target: DType) -> list[Array]:
    return [np.uint64(1 << top) | _fractions(top, top, target) for top in range(bits)]


def _exponents(target: DType) -> Sequence[int]:
    """The binades of the target's range, and two on either side. Far from 1, only its two ends."""
    if (fmt := target.format) is None:
        return range(-2, target.bits + 2)
    first, end = fmt.min_exponent - fmt.mantissa_bits - 2, fmt.max_exponent + 3
    middle = range(max(first, -160), min(end, 160))
    if target.name == "float64":  # no source is wider
        return middle
    return sorted({*middle, *range(first, fmt.min_exponent + 2), *range(end - 4, end)})


@cache_by_dtype
def _fractions(width: int, exponent: int, target: DType) -> Array:
    """Fractions of `width` bits that are worth trying in this binade."""
    if (fmt := target.format) is None:
        return _patterns(width, exponent, False, exponent < 3)
    lowest = fmt.min_exponent
    kept = fmt.mantissa_bits - max(lowest - exponent, 0)
    at_an_edge = exponent <= lowest or exponent in (0, fmt.max_exponent) or width == exponent
    dense = fmt.mantissa_bits <= _DENSE_BITS and fmt.bits <= 16
    return _patterns(width, kept, dense, at_an_edge)


@cache_by_dtype
def _patterns(width: int, kept: int, dense: bool, single_bits: bool) -> Array:
    """Fractions of which the target keeps the top `kept` bits: its values, and their midpoints."""
    top_bits = min(max(kept + 1, 2) if dense else 3, width)
    patterns = [value << (width - top_bits) for value in range(2**top_bits)]
    dropped = width - kept
    if 0 < dropped <= width + 1:
        half = 2 ** (dropped - 1)
        ones = 2**width - 1
        # Ties after an even code, after an odd one, and where rounding up carries out.
        ties = [tie & ones for tie in (half, 3 * half, -half, -3 * half)]
        patterns += [*ties, *(tie & ~half for tie in ties)]
        if single_bits:
            low_bits = [1 << bit for bit in range(dropped - 1)]
            patterns += [*low_bits, *(ties[0] + bit for bit in low_bits)]
            patterns += [(ties[1] - bit) & ones for bit in low_bits]
    elif single_bits:
        patterns += _single_bits(width).tolist()
    return np.array(patterns, np.uint64)


def _single_bits(width: int) -> Array:
    return np.uint64(1) << np.arange(width, dtype=np.uint64)
