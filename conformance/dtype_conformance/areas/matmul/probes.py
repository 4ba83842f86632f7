"""Two calls whose answers show what a kernel has chosen.

Activations: each row of weights picks out one activation, which comes back as the kernel saw it.

Accumulator: each row of activations has a small term and two large ones that cancel, far apart. In
some order the small one is added to a large one, and is lost if the accumulator is too narrow. Each
term is 1.5 times a power of two, so the sum just before that shows which way it was rounded.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from dtype_conformance.areas.matmul import operands
from dtype_conformance.areas.matmul.activations import PEAK, RUN, UNIT
from dtype_conformance.areas.matmul.weights import drawn
from dtype_reference.dtypes import Array, format_of, lookup
from dtype_reference.quantization.per_axis import rounded_to
from dtype_spec.calls import Values

SHAPE = 128, 128, 1024
_GAPS = range(26)
# Under this, it is the range of the activations that ends the probe, and not the accumulator.
_FEWEST_BITS = 11
_BITS_OF_INT8 = 8
_LEAST, _GREATEST = -64 * UNIT, PEAK


def activation_probe(args: Values) -> Values:
    _, outputs, columns = SHAPE
    picks = np.eye(outputs, columns, dtype=bool)
    return operands.with_activations(operands.with_ones(args, picks), _fine_activations(args))


def _fine_activations(args: Values) -> Array:
    """Each run has the same extremes, so the size of a quantiser's blocks makes no difference."""
    rows, _, columns = SHAPE
    numbers = drawn("fine", np.arange(-30_000, 30_000, 235) / 512 * UNIT, (rows, columns))
    numbers[:, 0::RUN], numbers[:, 1::RUN] = _LEAST, _GREATEST
    return rounded_to(args.get("real_dtype", "float32"), numbers)


def read_activations(args: Values, got: Array) -> Values:
    """Nothing, unless the call is the whole probe."""
    numbers = operands.activations(args)
    if operands.shape_of(args) != SHAPE or (numbers != _fine_activations(args)).any():
        return {}
    weights, real_dtype = operands.weights(args), args.get("real_dtype", "float32")
    errors = {
        name: np.abs(got - rounded_to(real_dtype, seen @ weights.T)).mean()
        for name, seen in _as_each_choice_sees(numbers)
    }
    closest = min(errors, key=errors.__getitem__)
    # A quantiser's step is itself rounded, and so are the sums under a zero point.
    is_close = errors[closest] <= 2.0**-10 * (np.abs(numbers) @ weights.T).mean()
    return {"activations": closest if is_close else "other"}


def _as_each_choice_sees(numbers: Array) -> Iterator[tuple[str, Array]]:
    yield "kept", numbers
    for dtype in "float16", "bfloat16":
        yield dtype, rounded_to(dtype, numbers)
    for name, step in ("symmetric", _GREATEST / 127), ("minmax", (_GREATEST - _LEAST) / 255):
        yield f"int8-{name}", np.rint(numbers / step) * step


def small_term(args: Values) -> float:
    """As small as the activations' dtype and float16 allow."""
    fmt = format_of(lookup(operands.element_of(args.get("left", "float16"))))
    return 1.5 * 2.0 ** max(fmt.min_exponent - fmt.mantissa_bits + 1, -12)


def widest_gap(args: Values) -> int:
    """How many doublings the large terms can lie above the small one."""
    _, values = operands.levels(operands.element_of(args.get("left", "float16")))
    return min(int(np.log2(values.max() / small_term(args))), _GAPS[-1])


def cancelling(args: Values, gaps: Sequence[int], columns: int) -> Array:
    """Three rows for each gap, with the small term at each of the places in turn."""
    small = small_term(args)
    rows = np.zeros((len(gaps), 3, columns))
    for turn in range(3):
        for index, gap in enumerate(gaps):
            terms = [small * 2**gap, -small * 2**gap]
            terms.insert(turn, small)
            rows[index, turn, _places(columns)] = terms
    return rows.reshape(-1, columns)


def with_picking_weights(args: Values, outputs: int, columns: int) -> Values:
    """The first three rows each pick out one place, and the fourth sums them."""
    is_one = np.zeros((outputs, columns), bool)
    is_one[range(3), _places(columns)] = is_one[3, _places(columns)] = True
    return operands.with_ones(args, is_one)


def _places(columns: int) -> list[int]:
    return [0, columns // 2, columns - 1]


def sums_of_small_terms(args: Values, got: Array) -> Array:
    """For each gap and order, the sum over the small term. NaN where a quantiser took that term."""
    by_gap = got.reshape(-1, 3, got.shape[1]) / small_term(args)
    alone = by_gap[:, range(3), range(3)]
    return np.where(np.abs(alone - 1) < 0.1, by_gap[..., 3], np.nan)


def accumulator_probe(args: Values) -> Values:
    _, outputs, columns = SHAPE
    weights = with_picking_weights(args, outputs, columns)
    return operands.with_activations(weights, _cancelling_rows(args))


def _cancelling_rows(args: Values) -> Array:
    rows, _, columns = SHAPE
    terms = cancelling(args, range(widest_gap(args) + 1), columns)
    return np.pad(terms, [(0, rows - len(terms)), (0, 0)])


def read_accumulator(args: Values, got: Array) -> Values:
    """Nothing, unless the call is the whole probe and shows a limit."""
    if operands.shape_of(args) != SHAPE:
        return {}
    if (operands.activations(args) != _cancelling_rows(args)).any():
        return {}
    sums = _sums_of_the_probe(args, got)
    is_lost = np.abs(sums) < 0.25
    is_lost[:_BITS_OF_INT8] = False  # there a quantiser's own error can cancel the term
    if not is_lost.any():
        return {}
    gap, order = map(int, np.argwhere(is_lost)[0])
    if sums[gap - 1, order] > 1.15:
        return {"accumulator_bits": gap - 1, "accumulator_rounding": "nearest"}
    return {"accumulator_bits": gap, "accumulator_rounding": "chopped"}


def accumulator_in_words(args: Values, got: Array) -> str | None:
    if found := read_accumulator(args, got):
        return f"{found['accumulator_bits']} bits, {found['accumulator_rounding']}"
    is_kept = (np.abs(_sums_of_the_probe(args, got) - 1) < 0.1).all(axis=1)
    bits = int(np.argmin(np.append(is_kept, False)))
    return f"{bits} bits or more" if bits >= _FEWEST_BITS else None


def _sums_of_the_probe(args: Values, got: Array) -> Array:
    return sums_of_small_terms(args, got[: 3 * (widest_gap(args) + 1)])
