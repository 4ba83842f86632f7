"""Any scale and zero point, with numbers as far from a tie as their grid's are."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.strategies import DrawFn

from dtype_conformance.area import Fuzzing, Strategies
from dtype_conformance.areas.quantization.grids import code_range, only_zero_point
from dtype_conformance.areas.quantization.tensors import packed
from dtype_conformance.expectation import right_answer
from dtype_conformance.fuzz.arrays import elements, integers
from dtype_conformance.planning.grids import step
from dtype_reference.dtypes import Array, limits, lookup
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint

_GREATEST_ZERO_POINT = 70_000

# Far enough from float32's ends that no product or reciprocal is subnormal or infinite.
_scales = st.floats(2.0**-64, 2.0**32, width=32).map(np.float32)
_powers_of_two = st.integers(-64, 32).map(lambda exponent: np.float32(2.0**exponent))
_counts = st.integers(1, 300)

# From the least and the greatest code: the whole codes to start from, and what to add to them.
_Aim = Callable[[int, int], tuple[int, int, float, float]]


def _parameters(draw: DrawFn, point: GridPoint) -> dict[str, Any]:
    dtype = point.args.get("dtype") or point.args["source"]
    low, high = limits(lookup(dtype))
    if scheme := lookup(dtype).quantization:
        high = _GREATEST_ZERO_POINT if scheme == "asymmetric" else 0
        low = -high
    if (only := only_zero_point(point)) is not None:
        low = high = only
    scales = _powers_of_two if "power-of-two" in point.grid.inputs else _scales
    return {"scale": draw(scales), "zero_point": draw(st.integers(low, high))}


def _aimed(draw: DrawFn, point: GridPoint, aim: _Aim) -> Step:
    parameters, count = _parameters(draw, point), draw(_counts)
    first, last, least, most = aim(*code_range(point))
    steps = draw(integers(first, last, count)) + least
    steps += (most - least) * draw(integers(0, 1024, count)) / 1024
    steps += parameters["zero_point"] * (1 if lookup(point.args["dtype"]).quantization else -1)
    reals = (steps * float(parameters["scale"])).astype(np.float32)
    beside = np.nextafter(reals, np.float32(draw(st.sampled_from([-np.inf, np.inf]))))
    return step(point, reals=beside if draw(st.booleans()) else reals, **parameters)


def _huge(draw: DrawFn, point: GridPoint, sign: int) -> Step:
    parameters = _parameters(draw, point)
    least = np.float32(8 * code_range(point)[1] * float(parameters["scale"]))
    first, last = np.array([least, np.inf], np.float32).view(np.uint32).tolist()
    reals = draw(integers(first, last, draw(_counts))).astype(np.uint32).view(np.float32)
    return step(point, reals=sign * reals, **parameters)


def _dequantize(draw: DrawFn, point: GridPoint) -> Step:
    values = draw(integers(*code_range(point), draw(_counts)))
    return step(point, values=values, **_parameters(draw, point))


def _choose(draw: DrawFn, point: GridPoint) -> Step:
    noise: Array = draw(integers(-(2**24), 2**24, draw(_counts))) / 2**24
    reals = (noise + draw(st.sampled_from([0, 1.5, -1.5]))) * float(draw(_scales))
    return _with_usual_zero_point(step(point, reals=reals.astype(np.float32)))


def _requantize(draw: DrawFn, point: GridPoint) -> Step:
    source = point.args["source"]
    values = draw(elements("sym12" if source == "sym_int32" else source, draw(_counts)))
    return _with_usual_zero_point(step(point, values=values, **_parameters(draw, point)))


def _convert(draw: DrawFn, point: GridPoint) -> Step:
    made = packed(point, draw(st.integers(2, 300)), "x" * draw(st.integers(0, 300)))
    if lookup(point.args["source"]).quantization:
        made.call.args["scale"] = draw(_scales)
    return _with_usual_zero_point(made)


def _with_usual_zero_point(made: Step) -> Step:
    """Numbers that lie close together and far from zero need one that no rule promises room for."""
    right = right_answer(made.call)
    assume(right.status == "result" and abs(right.result["zero_point"]) <= _GREATEST_ZERO_POINT)
    return made


_AIMS: dict[str, _Aim] = {
    # The lowest signed code is left out: some conventions never use it.
    "clear-of-ties": lambda low, high: (low + 1 if low < 0 else low, high, -0.25, 0.25),
    "ties": lambda low, high: (low, high - 1, 0.5, 0.5),
    "above": lambda low, high: (high, 2 * high - low + 1000, 0.5, 1.5),
    "below": lambda low, high: (2 * low - high - 1000, low, -1.5, -0.5),
}

_STRATEGIES: Strategies = {
    **{("quantize", family): partial(_aimed, aim=aim) for family, aim in _AIMS.items()},
    ("quantize", "huge"): partial(_huge, sign=1),
    ("quantize", "huge-negative"): partial(_huge, sign=-1),
    ("dequantize", "codes"): _dequantize,
    ("choose_quantization", "tensors"): _choose,
    ("requantize", "tensors"): _requantize,
    ("convert_tensor", "tensors"): _convert,
}
FUZZING = Fuzzing(_STRATEGIES)
