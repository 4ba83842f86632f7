"""Families of inputs for quantisation. All are finite unless a family says otherwise."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.quantization import hard_inputs
from dtype_conformance.areas.storage.grids import FEW_LENGTHS, values
from dtype_conformance.planning.grids import (
    elementwise_step,
    empty_steps,
    noise_words,
    sample,
    step,
)
from dtype_reference.dtypes import Array, limits, lookup, lookup_any
from dtype_reference.quantization.qtypes import narrowed
from dtype_spec.calls import Step, Values
from dtype_spec.model import GridPoint

# With 1 every tie is exact. With the others, division and a reciprocal part ways.
_SCALES = np.array([1, 7, 0.1, 0.007, 3e-20], np.float32)
# The last two do not fit 16 bits.
_ASYM_ZERO_POINTS = (-1, 0, -10, 70001, -70001)
# No scheme chooses a scale for an empty tensor.
_LENGTHS = [count for count in FEW_LENGTHS if count]
_HUGE = np.array([2**15, 2**16, 2**24, 2**31, 3e9, 2**32, 2**63, 3e38, np.inf], np.float32)

# From the least and the greatest code, the unrounded codes to aim at.
_Aim = Callable[[int, int], Array]


def _range(point: GridPoint) -> tuple[int, int]:
    return limits(narrowed(lookup(point.args["dtype"]), point.args.get("value_bits")))


def _parameters(point: GridPoint) -> Iterator[Values]:
    """Each scale, with odd, even and extreme zero points."""
    scheme = lookup_any(point.args["dtype"]).quantization
    low, high = _range(point)
    zero_points: tuple[int, ...] = (1, 0, high, low, (low + high) // 2)
    if scheme:
        zero_points = _ASYM_ZERO_POINTS if scheme == "asymmetric" else (0, 0, 0, 0, 0)
    for scale, zero_point in zip(_SCALES, zero_points, strict=True):
        yield {"scale": scale, "zero_point": zero_point}


def _codes(low: int, high: int) -> Array:
    """All the codes of a narrow range. Of a wide one, its ends, its middle and a sample."""
    spread = low + sample(np.arange(min(high - low + 1, 2**16)), 256) * -(-(high - low) // 2**16)
    landmarks = np.add.outer([low, 0, high], np.arange(-3, 4))
    return np.unique(np.clip(np.append(spread, landmarks), low, high))


def _clear_of_ties(low: int, high: int) -> Array:
    # The lowest signed code is left out: some conventions never use it.
    return np.add.outer(_codes(low + bool(low), high), [-0.25, 0, 0.25]).ravel()


def _ties(low: int, high: int) -> Array:
    return _codes(low, high - 1) + 0.5


def _above(low: int, high: int) -> Array:
    return np.add(high, [0.5, 0.75, 1, 2, high - low, high - low + 1, 1000])


def _below(low: int, high: int) -> Array:
    return np.append(np.subtract(low + high, _above(low, high)), low)


def _aimed(point: GridPoint, aim: _Aim) -> Iterator[Step]:
    """The numbers whose codes would be those aimed at, and the float32 on each side of them."""
    for index, parameters in enumerate(_parameters(point)):
        sign = 1 if lookup_any(point.args["dtype"]).quantization else -1
        steps = aim(*_range(point)) + sign * parameters["zero_point"]
        reals = (steps * float(parameters["scale"])).astype(np.float32)
        sides = [np.nextafter(reals, np.float32(side)) for side in (-np.inf, np.inf)]
        yield elementwise_step(point, index == 0, parameters, reals=np.concatenate([reals, *sides]))


def _huge(point: GridPoint, sign: int) -> Iterator[Step]:
    """Past where an integer of 16, 32 or 64 bits wraps, up to infinity."""
    for index, parameters in enumerate(_parameters(point)):
        reals = _HUGE[_range(point)[1] * parameters["scale"] < _HUGE / 4]
        yield elementwise_step(point, index == 0, parameters, reals=sign * reals)


def _every_code(point: GridPoint) -> Iterator[Step]:
    for index, parameters in enumerate(_parameters(point)):
        yield elementwise_step(point, index == 0, parameters, values=_codes(*_range(point)))


def _tensors(point: GridPoint) -> Iterator[Step]:
    """Noise of both signs, of each sign alone and far from zero, and then constants."""
    for count in _LENGTHS:
        noise = noise_words(f"reals {count}", count) / 2.0**63
        for reals in noise, noise * 1e-20, noise + 1.5, noise - 1.5, noise * 1e20:
            yield step(point, reals=reals.astype(np.float32))
    for constant in 0, -0.0, 2.5, -0.1:
        yield step(point, reals=np.full(3, constant, np.float32))


def _quantized_tensors(point: GridPoint) -> Iterator[Step]:
    source = point.args["source"]
    has_zero_point = lookup_any(source).quantization == "asymmetric"
    stored = "sym12" if source == "sym_int32" else source
    for count in _LENGTHS:
        for scale, zero_point in (_SCALES[0], -1), (_SCALES[2], -10):
            parameters = {"scale": scale, "zero_point": zero_point if has_zero_point else 0}
            yield step(point, values=values(stored, count), **parameters)


FAMILIES: Families = {
    **hard_inputs.FAMILIES,
    ("quantize", "clear-of-ties"): partial(_aimed, aim=_clear_of_ties),
    ("quantize", "ties"): partial(_aimed, aim=_ties),
    ("quantize", "above"): partial(_aimed, aim=_above),
    ("quantize", "below"): partial(_aimed, aim=_below),
    ("quantize", "huge"): partial(_huge, sign=1),
    ("quantize", "huge-negative"): partial(_huge, sign=-1),
    ("quantize", "empty"): empty_steps,
    ("dequantize", "empty"): empty_steps,
    ("dequantize", "codes"): _every_code,
    ("choose_quantization", "tensors"): _tensors,
    ("requantize", "tensors"): _quantized_tensors,
}
