"""Control calls, which find out whether a wrong answer is a fault or the kernel's own choice.

An exact answer is owed only by a kernel that keeps the activations, and whose sums are wide enough.
Kernels choose their path by the shape, so each control has the shape of the call that went wrong.
A control is made so that a fault does not upset it, or else shows in it as a fault.
"""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.area import Ask, Control
from dtype_conformance.areas.matmul import activations, operands, probes
from dtype_conformance.areas.matmul.activations import PEAK, RUN
from dtype_conformance.areas.matmul.conditions import judged, near
from dtype_conformance.areas.matmul.grids import sparse_count
from dtype_conformance.areas.matmul.weights import FINE, lowest_bit
from dtype_reference import cast, decode
from dtype_reference.dtypes import Array
from dtype_reference.quantization.per_axis import rounded_to
from dtype_spec.calls import Call, Values
from dtype_spec.operations.matmul import ALL, result_shape

# A result in 16 bits hides most small errors, so it takes a few results to see one.
_FEWEST_RESULTS = 32
_MOST_SPARSE_CALLS = 8
# A float16 loses a term this many doublings down, and float32 does not, even under a zero point.
_NARROW_GAP = 15
# The most that rounding explains, in those steps: six deviations of an error in each activation.
_ERROR_OF_FP8, _ERROR_OF_FP4 = 12, 45


def of_sums(call: Call, result: Values, ask: Ask) -> str | None:
    """Why the kernel does not owe the exact answer, or None if it does."""
    args, got = call.args, result["product"]
    if got.shape != result_shape(args) or not np.isfinite(got).all():
        return None
    numbers = operands.activations(args)
    if np.count_nonzero(numbers) == 1 and np.abs(numbers).max() == 1:  # the call has been narrowed
        return None if judged(near, args, result) else "it rounds a lone activation"
    family = "minmax" if 127 * numbers.min() == -128 * numbers.max() else "symmetric"
    errors = _errors_on_a_few_runs(family, call, ask)
    if errors is None:
        return None
    if errors.any():
        if not _look_like_rounding(errors) or _misreads_those_weights(call, ask):
            return None
        return "it is not exact on these activations: it rounds them, or their sums"
    if _has_a_narrow_accumulator(call, ask):
        return "its accumulator is too narrow for these sums to be exact"
    if _is_off_by_a_rounding(args, got) and not _misreads_those_weights(call, ask):
        return "its 16-bit results are off by no more than a rounding on the way would explain"
    return None


def of_fine_scales(call: Call, result: Values, ask: Ask) -> str | None:
    """A kernel that rounds an activation to bfloat16 may do the same to a weight."""
    if "left" in call.args or not np.isfinite(result["product"]).all():
        return None
    rows, outputs, columns = operands.shape_of(call.args)
    numbers = np.zeros((rows, columns))
    numbers[:, 0] = FINE
    args = operands.with_ones(call.args, np.ones((outputs, columns), bool))
    got = _product(Call(call.op, args), numbers, ask)
    is_rounded = got is not None and (got == 1).all()
    return "it computes in bfloat16, which does not hold these scales" if is_rounded else None


def _product(call: Call, numbers: Array, ask: Ask) -> Array | None:
    args = operands.with_activations(call.args, numbers)
    got = ask(Call(call.op, args)).result.get("product")
    return got if got is not None and got.shape == result_shape(args) else None


def _widest_column(weights: Array) -> int:
    """That of the weight with the most significant bits, which a kernel is likeliest to round."""
    units = np.abs(weights / lowest_bit(weights)).astype(np.int64)
    odd_parts = units // np.maximum(units & -units, 1)
    return int(odd_parts.max(axis=0).argmax())


def _a_few_runs(weights: Array) -> Array:
    """A flag for each column of the first run, the widest, and one that a split sum has apart."""
    runs = np.arange(weights.shape[1]) // RUN
    return np.isin(runs, [0, runs[_widest_column(weights)], runs[-1] * 3 // 4])


def _errors_on_a_few_runs(family: str, call: Call, ask: Ask) -> Array | None:
    """Each as the error in every activation that would cause it, in steps of int8.

    None if nothing can excuse the kernel: it gives no result, or chops each that it should round.
    """
    rows, outputs, columns = operands.shape_of(call.args)
    real_dtype, weights = call.args.get("real_dtype", "float32"), operands.weights(call.args)
    is_kept, widest = _a_few_runs(weights), _widest_column(weights)
    # A quantiser's error grows with the weights, and the smaller one of a sum with their parts.
    sizes = np.abs(weights) + operands.magnitudes(call.args, weights) / 6
    spread = np.maximum(np.linalg.norm(sizes[:, is_kept], axis=1), 2.0**-100)
    errors, is_chopped = [], True
    for turn in range(-(-_FEWEST_RESULTS // (rows * outputs))):
        dense = activations.dense(call.args, family, (rows, columns), f"control {turn}", 126)
        if "reals" in call.args:
            dense = _made_loud(dense, weights, widest)
        if (got := _product(call, dense * is_kept, ask)) is None:
            return None
        numbers = operands.activations(operands.with_activations(call.args, dense * is_kept))
        exact, step = numbers @ weights.T, np.abs(numbers).max() / 127 or 1
        errors.append(np.abs(got - rounded_to(real_dtype, exact)) / (step * spread))
        is_chopped &= bool((got == _chopped(real_dtype, exact)).all())
    return None if is_chopped and np.any(errors) else np.concatenate(errors)


def _made_loud(dense: Array, weights: Array, widest: int) -> Array:
    """With the widest product that there is, and in each row one sum whose terms have one sign."""
    signs = np.resize(weights, dense.shape)
    sizes = np.maximum(np.abs(dense), PEAK - np.abs(dense))
    loud = np.copysign(sizes, np.where(signs == 0, dense, signs))
    loud[:, widest] = np.sign(loud[:, widest]) * PEAK
    return np.where((dense != 0) & (np.abs(dense) < PEAK), loud, dense)


def _is_off_by_a_rounding(args: Values, got: Array) -> bool:
    """A result in 16 bits can hide a slight error from a control, and show it in another call."""
    real_dtype = args.get("real_dtype", "float32")
    if real_dtype == "float32":
        return False
    numbers, weights = operands.activations(args), operands.weights(args)
    exact = numbers @ weights.T
    sizes = np.sqrt(numbers**2 @ (operands.magnitudes(args, weights) ** 2).T)
    least, most = (rounded_to(real_dtype, exact + sign * 2.0**-9 * sizes) for sign in (-1, 1))
    return bool(((least <= got) & (got <= most)).all())


def _chopped(dtype: str, numbers: Array) -> Array:
    return decode(dtype, cast("float64", dtype, numbers.view(np.uint64), rounding="toward-zero"))


def _look_like_rounding(errors: Array) -> bool:
    """A coarse quantiser moves all results alike. A sum that saturates moves a few of them far."""
    is_even = errors.max() <= 12 * np.median(errors)
    return bool(errors.max() <= (_ERROR_OF_FP4 if is_even else _ERROR_OF_FP8))


def _misreads_those_weights(call: Call, ask: Ask) -> bool:
    for args in _sparse_calls(call.args):
        answer = ask(Call(call.op, args))
        if answer.status == "result" and judged(near, args, answer.result):
            return True
    return False


def _sparse_calls(args: Values) -> Iterator[Values]:
    rows, _, columns = operands.shape_of(args)
    among = np.flatnonzero(_a_few_runs(operands.weights(args)))
    count = min(sparse_count(args), len(among))
    calls = -(-len(among) // (rows * count))
    for turn in range(np.clip(calls, 2, _MOST_SPARSE_CALLS)):  # one call of each sign, at least
        numbers = activations.sparse((rows, columns), among, count, turn)
        yield operands.with_activations(args, numbers)


def _has_a_narrow_accumulator(call: Call, ask: Ask) -> bool:
    rows, outputs, columns = operands.shape_of(call.args)
    if columns < 3:
        return False
    terms = probes.cancelling(call.args, [min(_NARROW_GAP, probes.widest_gap(call.args))], columns)
    picking = Call(call.op, probes.with_picking_weights(call.args, max(outputs, 4), columns))
    products = []
    for first in range(0, len(terms), rows):
        numbers = np.resize(terms[first:], (rows, columns))
        if (got := _product(picking, numbers, ask)) is None:
            return False
        products.append(got)
    sums = probes.sums_of_small_terms(call.args, np.concatenate(products)[: len(terms)])
    return bool((np.abs(sums) < 0.25).any())


CONTROLS: dict[tuple[str, str], Control] = {
    (operation.name, name): control
    for operation in ALL
    for name, control in {"sums": of_sums, "fine-scales": of_fine_scales}.items()
}
