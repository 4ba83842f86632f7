"""What a user needs of any group encoder. docs/groups.md gives the reasons.

The bounds on one number and on one group are loose, since either may be unlucky. A search may clamp
a few numbers for the sake of the rest, so a group fails only if it is worse than the plain recipe's
by its largest, its mean square and its mean error alike. `precision` is the tight bound.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from dtype_conformance.areas.groups import recipes
from dtype_conformance.areas.groups.encoding import Encoding, ends, read_encoding
from dtype_conformance.areas.groups.recipes import Kind
from dtype_conformance.expectation import Breach, Condition
from dtype_reference.dtypes import Array
from dtype_spec.calls import Values

# To lose a bit or to truncate doubles the error. Sound encoders stay well under this.
_MOST_RATIO = 1.3
# Over fewer, a sound encoder could be past that by luck.
_FEWEST_NUMBERS = 256
# Of the input, the scale, its reciprocal, the quotient and the offset, not all are at their worst.
_ROUNDINGS = 4
# At two bits, a group that came back as zeros would be within a step.
_MOST_OF_THE_PEAK = 0.75

_Judge = Callable[[Encoding, Kind], Breach | None]


def mean_square(errors: Array) -> Array:
    """Of each group, [groups, 1]."""
    sums = np.einsum("ij,ij->i", errors, errors, dtype=np.float64)
    return np.asarray(sums[:, np.newaxis] / errors.shape[1])


def _mean(errors: Array) -> Array:
    return np.asarray(errors.mean(axis=1, keepdims=True, dtype=np.float64))


def _constant(encoding: Encoding, kind: Kind) -> Breach | None:
    """Any encoder can do as well on a constant as a symmetric one."""
    is_constant = encoding.least == encoding.greatest
    if not is_constant.any():
        return None
    is_zero = is_constant & (encoding.least == 0)
    # A zero point times its scale is rounded, to make the offset.
    of_offsets = encoding._replace(least=encoding.offsets, greatest=encoding.offsets)
    is_lost = is_zero & (encoding.errors > recipes.rounding_error(of_offsets, kind))
    if is_lost.any():
        return encoding.breach("a group of zeros does not come back as zeros", is_lost)
    symmetric = recipes.plain_recipe(encoding, kind._replace(is_symmetric=np.array(True)))
    margin = _ROUNDINGS * recipes.rounding_error(encoding, kind)
    is_lost = encoding.errors > recipes.widest_step(encoding, symmetric) + margin
    # At two bits a step is as large as the constant.
    kept = encoding.decoded * np.sign(encoding.least)
    is_lost |= kept < encoding.amax / 2 - recipes.LEAST_STEP - margin
    is_lost &= is_constant
    if is_lost.any():
        return encoding.breach("a constant group does not come back", is_lost)
    return None


def _error(encoding: Encoding, kind: Kind) -> Breach | None:
    plain = recipes.plain_recipe(encoding, kind)
    margin = _ROUNDINGS * recipes.rounding_error(encoding, kind)
    most = np.maximum(_MOST_OF_THE_PEAK * encoding.amax, recipes.LEAST_STEP)
    bound = np.minimum(recipes.widest_step(encoding, plain), most) + margin
    is_past = (encoding.errors > bound).any(axis=1)
    errors, known = encoding.errors[is_past], plain.of(is_past).errors(encoding.reals[is_past])
    is_worse = np.zeros(bound.shape, bool)
    is_worse[is_past] = mean_square(errors) > _MOST_RATIO**2 * mean_square(known)
    is_worse[is_past] &= _mean(errors) > _mean(known)
    if is_worse.any():
        remark = f", where the bound on the group's error is {bound[is_worse][0]:.3g}"
        flags = is_worse & (encoding.errors > bound)
        return encoding.breach("a group's error is too large", flags, remark)
    return _stray(encoding, plain, margin)


def _stray(encoding: Encoding, plain: recipes.Plain, margin: Array) -> Breach | None:
    """In a large group, a few wrong values hardly move the mean square error."""
    own_scales = np.abs(encoding.scales)
    if fmt := encoding.dtype.format:
        floor = np.maximum(own_scales * np.float32(2.0**fmt.min_exponent), recipes.LEAST_STEP)
        steps = np.maximum(np.abs(encoding.reals - encoding.offsets) / 2**fmt.mantissa_bits, floor)
    else:
        steps = np.maximum(own_scales, plain.scales)
    bound = steps + margin
    if not (encoding.errors > bound).any():
        return None
    clamped = encoding.reals.clip(*ends(encoding.decoded))
    is_stray = (encoding.errors > bound) & (np.abs(encoding.decoded - clamped) > bound)
    if not is_stray.any():
        return None
    return encoding.breach("a number is over a step from its value", is_stray)


def _precision(encoding: Encoding, kind: Kind) -> Breach | None:
    """The plain recipe's luck does not count: its error is at least what its steps cost on average.

    Each group's errors are in units of that error, so that small numbers count as large ones do.
    """
    is_varied = (encoding.least != encoding.greatest).ravel()
    count = min(int(is_varied.sum()) * encoding.cut.group_size, encoding.reals.size)
    if count < _FEWEST_NUMBERS:
        return None
    plain = recipes.plain_recipe(encoding, kind)
    steps, known = plain.steps(encoding.reals), plain.errors(encoding.reals)
    expected = np.maximum(mean_square(steps) / 12, mean_square(known))
    expected += mean_square(recipes.rounding_error(encoding, kind)) / 3
    if encoding.dtype.format:
        chosen = kind.is_power_of_two.ravel()
        expected[chosen] += mean_square(recipes.clamping_errors(encoding, chosen))
    squares = mean_square(encoding.errors) / expected
    ratio = float(np.sqrt(squares[is_varied].mean()))
    if ratio <= _MOST_RATIO:
        return None
    # A search for the least mean error clamps more than the mean square error can bear.
    means = _mean(encoding.errors) / np.maximum(_mean(steps) / 4, _mean(known))
    if means[is_varied].mean() <= 1:
        return None
    note = (
        f"over these {count:,} numbers, its root mean square error is {ratio:.2f} times that of "
        f"the plain recipe of its kind, where the limit is {_MOST_RATIO}"
    )
    is_coarse = np.broadcast_to(squares > _MOST_RATIO**2, encoding.reals.shape)
    return Breach("precision is lost", note, encoding.cut.as_matrix(is_coarse))


def _judged(judges: tuple[_Judge, ...], args: Values, got: Values) -> Breach | None:
    encoding = read_encoding(args, got)
    if isinstance(encoding, Breach):
        return encoding
    with np.errstate(over="ignore"):  # under an absurd scale, a bound or an error may be infinite
        kind = recipes.kind_of(encoding)
        return next(filter(None, (judge(encoding, kind) for judge in judges)), None)


_JUDGES: dict[str, tuple[_Judge, ...]] = {
    "decodable": (),
    "constant": (_constant,),
    "error": (_error,),
    "precision": (_precision,),
    "all": (_constant, _error, _precision),
}
CONDITIONS: dict[tuple[str, str], Condition] = {
    ("group_encode", name): partial(_judged, judges) for name, judges in _JUDGES.items()
}
