"""Families of inputs for `quantize` and `dequantize`, under a scale that is given.

A grid's `inputs` may ask for "no-zero-points" or the "midpoint" alone, as many kernels take no
other zero point, and for each scale to be a "power-of-two".
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.quantization import tensors
from dtype_conformance.planning.grids import elementwise_step, empty_steps, sample, step
from dtype_conformance.planning.shapes import LARGE_SHAPES, gathered, lengths
from dtype_reference.dtypes import Array, limits, lookup, lookup_any
from dtype_reference.quantization.qtypes import narrowed
from dtype_spec.calls import Step, Values
from dtype_spec.model import GridPoint

# With 1 every tie is exact. With the others, division and a reciprocal part ways.
_SCALES = np.array([1, 7, 0.1, 0.007, 3e-20], np.float32)
# Under these a product is exact, however it is worked out.
_POWERS_OF_TWO = np.array([2**-7, 1, 8, 2**-1, 2**-64], np.float32)
# The last two do not fit 16 bits.
_ASYM_ZERO_POINTS = (-1, 0, -10, 70001, -70001)
_HUGE = np.array([2**15, 2**16, 2**24, 2**31, 3e9, 2**32, 2**63, 3e38, np.inf], np.float32)

# From the least and the greatest code, the unrounded codes to aim at.
_Aim = Callable[[int, int], Array]


def code_range(point: GridPoint) -> tuple[int, int]:
    return limits(narrowed(lookup(point.args["dtype"]), point.args.get("value_bits")))


def only_zero_point(point: GridPoint) -> int | None:
    """The zero point of every call, if the grid asks for one."""
    if "midpoint" in point.grid.inputs:
        low, high = code_range(point)
        return (low + high + 1) // 2
    return 0 if "no-zero-points" in point.grid.inputs else None


def _parameters(point: GridPoint) -> Iterator[Values]:
    """Each scale, with odd, even and extreme zero points."""
    scheme = lookup_any(point.args["dtype"]).quantization
    low, high = code_range(point)
    scales = _POWERS_OF_TWO if "power-of-two" in point.grid.inputs else _SCALES
    zero_points: tuple[int, ...] = (1, 0, high, low, (low + high) // 2)
    if scheme:
        zero_points = _ASYM_ZERO_POINTS if scheme == "asymmetric" else (0,) * scales.size
    if (only := only_zero_point(point)) is not None:
        # The first scale is that of a layer, and so is not 1.
        scales = scales[[3, 0, 4]]
        zero_points = (only,) * scales.size
    for scale, zero_point in zip(scales, zero_points, strict=True):
        yield {"scale": scale, "zero_point": zero_point}


def _codes(low: int, high: int) -> Array:
    """All the codes of a narrow range. Of a wide one, its ends, its middle and a sample."""
    stride = -(-(high - low) // 2**16)
    spread = low + stride * sample(np.arange(min(high - low + 1, 2**16)), 256)
    landmarks = np.add.outer([low, 0, high], np.arange(-3, 4))
    return np.unique(np.clip(np.append(spread, landmarks), low, high))


def _clear_of_ties(low: int, high: int) -> Array:
    # The lowest signed code is left out: some conventions never use it.
    least = low + 1 if low < 0 else low
    return np.add.outer(_codes(least, high), [-0.25, 0, 0.25]).ravel()


def _ties(low: int, high: int) -> Array:
    return _codes(low, high - 1) + 0.5


def _above(low: int, high: int) -> Array:
    return np.add(high, [0.5, 0.75, 1, 2, high - low, high - low + 1, 1000])


def _below(low: int, high: int) -> Array:
    return np.append(np.subtract(low + high, _above(low, high)), low)


def _aimed(point: GridPoint, aim: _Aim) -> Iterator[Step]:
    """The numbers whose codes would be those aimed at, and the float32 on each side of them."""
    sign = 1 if lookup_any(point.args["dtype"]).quantization else -1
    codes = aim(*code_range(point))
    for index, parameters in enumerate(_parameters(point)):
        steps = codes + sign * parameters["zero_point"]
        reals = (steps * float(parameters["scale"])).astype(np.float32)
        sides = [np.nextafter(reals, np.float32(side)) for side in (-np.inf, np.inf)]
        yield elementwise_step(point, index == 0, parameters, reals=np.concatenate([reals, *sides]))


def _huge(point: GridPoint, sign: int) -> Iterator[Step]:
    """Past where an integer of 16, 32 or 64 bits wraps, up to infinity."""
    for index, parameters in enumerate(_parameters(point)):
        _, high = code_range(point)
        reals = _HUGE[high * parameters["scale"] < _HUGE / 4]
        yield elementwise_step(point, index == 0, parameters, reals=sign * reals)


def _every_code(point: GridPoint) -> Iterator[Step]:
    codes = _codes(*code_range(point))
    for index, parameters in enumerate(_parameters(point)):
        yield elementwise_step(point, index == 0, parameters, values=codes)


def _widest(point: GridPoint) -> Iterator[Step]:
    """float32 rounds the greatest of these codes up, to one that the dtype does not have."""
    low, high = code_range(point)
    zero_point = 0 if low else -(high + 1) // 2
    for largest in 1, 3.3, 1000:
        reals = tensors.spread(33, largest)
        scale = np.float32(2 * largest / (high - low))
        yield step(point, reals=np.append(reals, 2 * reals), scale=scale, zero_point=zero_point)


def _millions(point: GridPoint) -> Iterator[Step]:
    low, high = code_range(point)
    reals = (np.arange(low + 1, high + 1) - 0.25) / 2
    pool = step(point, reals=reals.astype(np.float32), scale=np.float32(0.5), zero_point=0)
    yield gathered(pool, np.resize(np.arange(reals.size), tensors.MILLIONS), ["reals"])


def blank_calls(point: GridPoint) -> Iterator[Values]:
    """Only before a shape of `quantize` or `dequantize`, as their short inputs cost little."""
    if not point.shape or point.grid.op not in ("quantize", "dequantize"):
        return
    name, item = ("reals", "f4") if point.grid.op == "quantize" else ("values", "i8")
    for parameters in _parameters(point):
        for length in 1, 2**17 if point.shape in LARGE_SHAPES else lengths(point.shape)[0]:
            yield {name: np.zeros(length, item), **parameters}
        if point.shape != "aligned":  # the other shapes have only the first
            return


FAMILIES: Families = {
    **tensors.FAMILIES,
    ("quantize", "clear-of-ties"): partial(_aimed, aim=_clear_of_ties),
    ("quantize", "ties"): partial(_aimed, aim=_ties),
    ("quantize", "above"): partial(_aimed, aim=_above),
    ("quantize", "below"): partial(_aimed, aim=_below),
    ("quantize", "huge"): partial(_huge, sign=1),
    ("quantize", "huge-negative"): partial(_huge, sign=-1),
    ("quantize", "widest"): _widest,
    ("quantize", "millions"): _millions,
    ("quantize", "empty"): empty_steps,
    ("dequantize", "empty"): empty_steps,
    ("dequantize", "codes"): _every_code,
}
