"""How near a product must be, where a kernel may round on the way. docs/matmul.md says why."""

from collections.abc import Callable
from functools import partial

import numpy as np

from dtype_conformance.areas.matmul import operands, probes
from dtype_conformance.areas.matmul.differences import wrong_element
from dtype_conformance.expectation import Breach, Condition
from dtype_reference.dtypes import Array, lookup
from dtype_reference.quantization.per_axis import rounded_to
from dtype_reference.quantization.pieces import in_pieces
from dtype_spec.calls import Values
from dtype_spec.operations.matmul import ALL, result_shape

_OfProduct = Callable[[Values, Array], Breach | None]

# A quantiser that spans -1 to 1 in 255 steps turns 1 into 127 / 127.5.
_GAINS = 1, 127 / 127.5
# A 16-bit scale of the activations may be 2^-14 off.
_ARITHMETIC = 2.0**-12
# For a weight that a kernel's 16-bit float lacks: two roundings, of its scale and of itself.
_ROUNDED_WEIGHT = {"bfloat16": 2.0**-7, "float16": 2.0**-10}


def _form(args: Values, got: Array) -> Breach | None:
    if got.shape != result_shape(args):
        note = f"its shape is {got.shape}, not {result_shape(args)}"
        return Breach("the result has the wrong shape", note)
    real_dtype = args.get("real_dtype", "float32")
    with np.errstate(all="ignore"):
        is_foreign = np.isfinite(got) & (rounded_to(real_dtype, got) != got)
    if is_foreign.any():
        note = f"{real_dtype} does not hold {got[is_foreign][0]:.9g}"
        return Breach(f"a result is no number of {real_dtype}", note, is_foreign)
    return None


def _within(
    args: Values, got: Array, exact: Array, tolerance: Array, gains: tuple[float, ...]
) -> Breach | None:
    """Under one of the gains, which is the same for the whole call."""
    rounded = partial(rounded_to, args.get("real_dtype", "float32"))
    found = []
    for gain in gains:
        least, most = rounded(gain * exact - tolerance), rounded(gain * exact + tolerance)
        found.append(~((least <= got) & (got <= most)))
        if not found[-1].any():
            return None
    wrong = min(found, key=np.count_nonzero)
    note = wrong_element(args, wrong, exact, got)
    if not np.isfinite(got[wrong][0]):
        return Breach("a finite product comes back as infinity or NaN", note, wrong)
    note += f" (within {tolerance[wrong][0]:.2g})"
    return Breach("a product is too far off", note, wrong, is_inexact=True)


def near(args: Values, got: Array, narrow: str = "bfloat16") -> Breach | None:
    """A few activations of one size survive any quantiser, and their sum any accumulator."""
    activations, weights = operands.activations(args), operands.weights(args)
    magnitudes = operands.magnitudes(args, weights)
    is_float_product = "left" in args
    narrow = "float16" if is_float_product else narrow
    errors = in_pieces(partial(_error_of_weights, narrow), float, weights, magnitudes)
    errors += _error_of_offsets(args, narrow, weights.shape[1])
    tolerance = np.abs(activations) @ errors.T
    # Under a zero point, an activation of 0 adds a term that cancels only as well as float32 can.
    tolerance += 2.0**-24 * np.abs(activations).max() * magnitudes.sum(axis=1)
    gains = (1,) if is_float_product else _GAINS
    return _within(args, got, activations @ weights.T, tolerance, gains)


def _error_of_weights(narrow: str, weights: Array, magnitudes: Array) -> Array:
    shares = _ARITHMETIC + _ROUNDED_WEIGHT[narrow] * (rounded_to(narrow, weights) != weights)
    return np.asarray(shares * magnitudes)


def _error_of_offsets(args: Values, narrow: str, columns: int) -> Array | float:
    """In place of a zero point, a kernel may hold its product with the scale, in a 16-bit float."""
    if "zero_points" not in args or not args["zero_points"].any():
        return 0.0
    largest = np.abs(args["scales"]) * (2 ** lookup(args["dtype"]).bits - 1)
    errors = largest * (rounded_to(narrow, largest) != largest) * _ROUNDED_WEIGHT[narrow] / 2
    return operands.per_weight(args, errors, columns)


def _bound(args: Values, got: Array) -> Breach | None:
    """Each term may be off by a sixteenth, and its activation by a step of int8."""
    activations, weights = operands.activations(args), operands.weights(args)
    sizes = np.abs(activations)
    errors = sizes / 16 + (sizes != 0) * sizes.max() / 120 + 2.0**-24 * sizes.max()
    tolerance = errors @ operands.magnitudes(args, weights).T
    return _within(args, got, activations @ weights.T, tolerance, (1,))


def _kept_or_nearest(args: Values, got: Array) -> Breach | None:
    activations, weights = operands.activations(args), operands.weights(args)
    step = np.abs(activations).max() / 127 or 1
    nearest = np.rint(activations / step) * step
    rounded = partial(rounded_to, args.get("real_dtype", "float32"))
    if_kept, if_quantized = rounded(activations @ weights.T), rounded(nearest @ weights.T)
    wrong = (got != if_kept) & (got != if_quantized)
    if not wrong.any():
        return None
    note = wrong_element(args, wrong, if_kept, got)
    other = f"or {if_quantized[wrong][0]:.9g}, as under the nearest steps of int8"
    kind = "a product fits neither the activations nor their nearest steps"
    return Breach(kind, f"{note}, {other}", wrong, is_inexact=True)


def _as_pinned(args: Values, got: Array) -> Breach | None:
    if not np.isfinite(got).all():
        note = f"{np.count_nonzero(~np.isfinite(got))} of its results are not finite"
        return Breach("a finite product comes back as infinity or NaN", note, ~np.isfinite(got))
    measured = probes.read_activations(args, got) | probes.read_accumulator(args, got)
    for name, found in measured.items():
        pinned = args.get(name, found)
        is_met = pinned <= found if name == "accumulator_bits" else pinned in ("any", found)
        if not is_met:
            note = f"`{name}` is measured as {found}, and the profile asks for {pinned}"
            return Breach("it departs from the profile's convention", note)
    return None


def judged(condition: _OfProduct, args: Values, result: Values) -> Breach | None:
    return _form(args, result["product"]) or condition(args, result["product"])


_BY_NAME: dict[str, _OfProduct] = {
    "near": near,
    "near-in-float16": partial(near, narrow="float16"),
    "bound": _bound,
    "kept-or-nearest": _kept_or_nearest,
    "as-pinned": _as_pinned,
}
CONDITIONS: dict[tuple[str, str], Condition] = {
    (operation.name, name): partial(judged, condition)
    for operation in ALL
    for name, condition in _BY_NAME.items()
}
