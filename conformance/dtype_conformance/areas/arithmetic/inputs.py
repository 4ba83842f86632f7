"""The operands that an operator is tried on, and the kind of each.

Where all of them together have at most 16 bits, every combination is tried. Otherwise they are
built as Berkeley TestFloat builds its own: landmarks of the format crossed with one another, and
operands that are aimed at a result, of which those nearest to a tie are kept.
"""

import zlib
from functools import cache, lru_cache

import numpy as np

from dtype_conformance.planning.grids import noise, sample
from dtype_reference import elementwise
from dtype_reference.arithmetic.operators import COMPARISONS, ROUNDED, before_rounding
from dtype_reference.casts.exact import read
from dtype_reference.casts.rounding import HALF, neighbour_below
from dtype_reference.dtypes import Array, DType, code_type, format_of
from dtype_reference.formats.floats import Format
from dtype_spec.operations.arithmetic import ARITY, UNJUDGED

# Operands are of the first kind that fits them. docs/arithmetic.md says what each is.
KINDS = "undefined", "special", "subnormal", "overflow", "ordinary"
_EXHAUSTIVE_BITS = 16
_DRAWS, _NEAREST_TO_A_TIE = 2**11, 2**10


def of_kinds(operator: str, dtype: DType, kinds: tuple[str, ...]) -> Array:
    """The operands of these kinds, or of any kind that has an answer if none is named."""
    return keep_kinds(*_with_kinds(operator, dtype), kinds)


def keep_kinds(operands: Array, their_kinds: Array, kinds: tuple[str, ...]) -> Array:
    if unknown := set(kinds) - set(KINDS):
        raise ValueError(f"{min(unknown)!r} is not one of {', '.join(KINDS)}")
    is_wanted = np.array([kind in (kinds or KINDS[1:]) for kind in KINDS])
    return operands.compress(is_wanted.take(their_kinds), axis=1)


def each_kind_alike(operator: str, dtype: DType, count: int) -> Array:
    """Operands that have an answer, in no order, with the rare kinds as often as the others."""
    operands, kinds = _with_kinds(operator, dtype)
    by_kind = [np.flatnonzero(kinds == kind) for kind in range(1, len(KINDS))]
    places = [np.resize(sample(own, count), count) for own in by_kind if own.size]
    if not places:
        return operands[:, :0]
    return operands.take(_drawn("alike", np.concatenate(places), count), axis=1)


def is_exhausted(operator: str, dtype: DType) -> bool:
    """Whether every combination of codes is tried."""
    return dtype.bits * ARITY[operator] <= _EXHAUSTIVE_BITS


def classify(operator: str, dtype: DType, operands: Array) -> Array:
    """For each column, its place in `KINDS`."""
    fmt = dtype.format
    if fmt is None:
        return np.full(operands.shape[1], KINDS.index("ordinary"), np.uint8)
    numbers = [read(dtype, row) for row in operands]
    special = np.logical_or.reduce([number.nan | number.infinite for number in numbers])
    subnormal = np.logical_or.reduce([number.subnormal for number in numbers])
    undefined, overflow = np.zeros_like(special), np.zeros_like(special)
    if operator in ROUNDED:
        exact = before_rounding(operator, numbers, "nearest-even")
        below, remainder = neighbour_below(exact, fmt)
        is_finite = ~(exact.nan | exact.infinite)
        is_zero = is_finite & (exact.significand == 0)
        special |= is_zero | ~is_finite
        subnormal |= fmt.has_zero & (below < 1 << fmt.mantissa_bits)
        overflow = below + (remainder != 0) > fmt.largest
        undefined = exact.nan & (fmt.nan is None)
        undefined |= exact.negative & ~exact.nan & ~is_zero & (not fmt.signed)
        undefined |= is_finite & (below < 0)
        if operator == "divide" and fmt.specials in ("none", "p3109", "p3109-finite"):
            undefined |= (numbers[1].significand == 0) & ~exact.nan
    else:
        special |= np.logical_or.reduce([number.significand == 0 for number in numbers])
    if operator not in ROUNDED | COMPARISONS:
        # Without subnormals there are many codes of zero, and any may be passed on as it is.
        undefined = (subnormal & fmt.flushes) | (operator == "negative" and not fmt.signed)
    tests = [undefined, special, subnormal, overflow]
    return np.select(tests, np.arange(len(tests), dtype=np.uint8), np.uint8(len(tests)))


def _with_kinds(operator: str, dtype: DType) -> tuple[Array, Array]:
    if operator in COMPARISONS or operator in UNJUDGED:  # they share their operands
        operator = "equal"
    kinds = np.frombuffer(zlib.decompress(_compressed_kinds(operator, dtype)), np.uint8)
    return _operands(operator, dtype), kinds


@cache
def _compressed_kinds(operator: str, dtype: DType) -> bytes:
    """Each rule needs them again. They come in long runs, and so take next to no memory."""
    return zlib.compress(classify(operator, dtype, _operands(operator, dtype)).tobytes(), 1)


def _operands(operator: str, dtype: DType) -> Array:
    if dtype.kind == "bool":
        return _combinations(np.arange(2, dtype=np.uint8), ARITY[operator])
    if is_exhausted(operator, dtype):
        return _combinations(np.arange(2**dtype.bits).astype(code_type(dtype)), ARITY[operator])
    return _built(operator, dtype)


# The built-in dtypes fill this with about a megabyte.
@lru_cache(maxsize=32)
def _built(operator: str, dtype: DType) -> Array:
    crossed = _combinations(_landmarks(format_of(dtype), ARITY[operator]), ARITY[operator])
    hard = _hard_triples(dtype) if operator == "fma" else _hard_pairs(operator, dtype)
    return np.hstack([crossed, hard]).astype(code_type(dtype))


def _combinations(codes: Array, arity: int) -> Array:
    return np.stack([axis.ravel() for axis in np.meshgrid(*[codes] * arity, indexing="ij")])


def _landmarks(fmt: Format, arity: int) -> Array:
    """Zero, one, the ends of the subnormals and of the range, and the special codes."""
    binade, one = 1 << fmt.mantissa_bits, fmt.bias << fmt.mantissa_bits
    marks = np.array([0, 1, binade, one, one + binade, fmt.largest, fmt.largest + 1, fmt.nan or 0])
    if arity < 3:
        marks = np.concatenate([marks - 1, marks, marks + 1, marks + binade // 2, marks - binade])
    return np.unique(np.append(marks, marks ^ fmt.sign_bit) % 2**fmt.bits)


def _hard_pairs(operator: str, dtype: DType) -> Array:
    fmt = format_of(dtype)
    a = _codes("a", fmt, _DRAWS)
    if operator not in ROUNDED:
        nearby = _moved("near", fmt, a, 2) ^ _signs("near", fmt, a.size)
        return np.hstack([[a, nearby], [a, _codes("b", fmt, a.size)], [a, _around(fmt, a)]])
    # Solve for the second operand, so that the result is near either end of the range, or anywhere.
    ends = np.array([0, 1, 1 << fmt.mantissa_bits, fmt.largest])
    results = _drawn("ends", ends, a.size) ^ _signs("ends", fmt, a.size)
    results[::2] = _codes("results", fmt, a.size)[::2]
    inverse, first, second = {
        "add": ("subtract", results, a),
        "subtract": ("subtract", a, results),
        "multiply": ("divide", results, a),
        "divide": ("divide", a, results),
    }[operator]
    aimed = _moved("aimed", fmt, elementwise(inverse, dtype.name, [first, second]), 1)
    cancelling = _moved("cancelling", fmt, a, 3) ^ _signs("cancelling", fmt, a.size)
    many = _codes("many", fmt, max(_DRAWS, 2 ** (dtype.bits - 1)))
    ties = _near_ties(operator, dtype, np.stack([many, _around(fmt, many)]))
    return np.hstack([[a, aimed], [a, cancelling], [a, _around(fmt, a)], ties])


def _hard_triples(dtype: DType) -> Array:
    """To a hard product, add what cancels it, what is close to it, and what only breaks its tie."""
    fmt = format_of(dtype)
    pairs = _hard_pairs("multiply", dtype)
    pairs = np.hstack([pairs[:, :_DRAWS], pairs[:, -2 * _NEAREST_TO_A_TIE :]])
    product = elementwise("multiply", dtype.name, pairs, overflow="saturate").astype(np.int64)
    cancelling = _moved("c", fmt, product, 1) ^ fmt.sign_bit
    addends = cancelling, _around(fmt, product), _codes("c", fmt, product.size)
    triples = np.hstack([np.vstack([pairs, c]) for c in addends])
    return np.hstack([triples, _products_of_half_a_step(dtype)])


def _products_of_half_a_step(dtype: DType) -> Array:
    """The product is half a step of the addend, but for bits that a narrow sum would lose."""
    fmt = format_of(dtype)
    binade = 1 << fmt.mantissa_bits
    a, c = _codes("half a", fmt, _DRAWS), _codes("half c", fmt, _DRAWS)
    half_step = (c // binade - fmt.mantissa_bits - 1) * binade % 2**fmt.bits
    b = elementwise("divide", dtype.name, [half_step, a]) ^ _signs("half", fmt, a.size)
    return np.stack([a, b, c])


def _near_ties(operator: str, dtype: DType, operands: Array) -> Array:
    """Some whose result is a tie, and those whose result is the nearest to one without being so."""
    exact = before_rounding(operator, [read(dtype, row) for row in operands], "nearest-even")
    _, remainder = neighbour_below(exact, format_of(dtype))
    distance = np.maximum(remainder, HALF) - np.minimum(remainder, HALF)
    ties = np.flatnonzero(distance == 0)
    beside = np.argsort(distance, kind="stable")[ties.size :]
    return operands[:, np.append(ties[:_NEAREST_TO_A_TIE], beside[:_NEAREST_TO_A_TIE])]


def _codes(label: str, fmt: Format, count: int) -> Array:
    """Any codes. Half have a run of zeros or of ones at the end, which makes ties and carries."""
    codes = _noise(label, count) % 2**fmt.bits
    run = (1 << _noise(f"{label} run", count) % (fmt.mantissa_bits + 1)) - 1
    endings = [codes, codes, codes & ~run, codes | run]
    return np.asarray(np.choose(_noise(f"{label} ending", count) % len(endings), endings))


def _around(fmt: Format, codes: Array) -> Array:
    """Codes of either sign, whose bits overlap with those of these or lie just past them."""
    binades = _noise("binades", codes.size) % (2 * fmt.mantissa_bits + 7) - fmt.mantissa_bits - 3
    fields = (codes >> fmt.mantissa_bits) + binades
    mantissas = _codes("around", fmt, codes.size) % 2**fmt.mantissa_bits
    moved = ((fields << fmt.mantissa_bits) | mantissas) % 2**fmt.bits
    return np.asarray(moved ^ _signs("around", fmt, codes.size))


def _moved(label: str, fmt: Format, codes: Array, reach: int) -> Array:
    steps = _drawn(label, np.arange(-reach, reach + 1), codes.size)
    return np.asarray((codes + steps) % 2**fmt.bits)


def _signs(label: str, fmt: Format, count: int) -> Array:
    return _drawn(f"{label} sign", np.array([0, fmt.sign_bit]), count)


def _drawn(label: str, choices: Array, count: int) -> Array:
    return choices.take(_noise(label, count) % choices.size)


def _noise(label: str, count: int) -> Array:
    return np.frombuffer(noise(label, 2 * count), "<u2").astype(np.int64)
