"""Whole tensors, for the operations that choose a scale or convert one qtype to another.

`choose_quantization`, `requantize` and `convert_tensor` share their hard values, since a library
may offer any one of them alone. A scale depends on the least and the greatest element only. So a
long tensor that is gathered from a short one, with both of those, has the short one's scale.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.storage.grids import values
from dtype_conformance.planning.grids import noise_words, step
from dtype_conformance.planning.shapes import lengths, order
from dtype_reference import pack, unpack
from dtype_reference.dtypes import Array, limits, lookup, lookup_any
from dtype_reference.quantization.qtypes import narrowed
from dtype_spec.calls import Call, Pool, Step, Values
from dtype_spec.model import GridPoint

# More than a stack holds. As hex, its int64 results still fit one message of the protocol.
MILLIONS = 2**21 + 3
# No scheme chooses a scale for an empty tensor.
_LENGTHS = 1, 2, 3, 7, 8, 9, 17, 65
_CONSTANTS = 0, -0.0, 2.5, -0.1
_SMALLEST, _LARGEST = 2.0**-149, float(np.finfo(np.float32).max)
# The array that holds the tensor, in a call or in a result.
_ARRAYS = {"choose_quantization": "reals", "requantize": "values", "convert_tensor": "data"}


def spread(count: int, largest: float = 1, label: str = "") -> Array:
    """Noise from -largest to largest, with both of those in it."""
    numbers = noise_words(f"spread {label} {count}", count) / 2.0**63
    numbers[[0, -1]] = 1, -1
    return np.asarray(numbers * largest, np.float32)


def packed(point: GridPoint, count: int, label: str = "") -> Step:
    """A tensor whose elements every target can hold, or else be scaled to."""
    source, target = point.args["source"], point.args["target"]
    if source == "float32":
        return of_reals(point, spread(count, 1000.7 if target == "int32" else 3.3, label))
    keeps_its_codes = source == "int32" and lookup_any(target).quantization == "symmetric"
    held_by = _stored_as(target if keeps_its_codes else source)
    codes = np.resize(values(held_by, min(count, 4099)), count)
    return _of_codes(point, np.roll(codes, len(label)), 0.1, -10)


def of_reals(point: GridPoint, reals: Array) -> Step:
    reals = reals.astype(np.float32)
    if point.grid.op == "choose_quantization":
        return step(point, reals=reals)
    data = reals.astype("<f4").tobytes()
    return step(point, data=data, count=reals.size, scale=np.float32(1), zero_point=0)


def _of_codes(point: GridPoint, codes: Array, scale: float, zero_point: int) -> Step:
    """With that scale and that zero point, as far as the source has them."""
    source = point.args["source"]
    scheme = lookup_any(source).quantization
    parameters = {
        "scale": np.float32(scale if scheme else 1),
        "zero_point": zero_point if scheme == "asymmetric" else 0,
    }
    if point.grid.op == "requantize":
        return step(point, values=codes, **parameters)
    return step(point, data=pack(source, codes), count=codes.size, **parameters)


def _stored_as(dtype: str) -> str:
    """A sym_int32 usually has values of 12 bits."""
    return "sym12" if dtype == "sym_int32" else dtype


def _noises(count: int) -> list[Array]:
    """Of both signs, tiny, of each sign alone, and huge."""
    noise = noise_words(f"reals {count}", count) / 2.0**63
    return [noise, noise * 1e-20, noise + 1.5, noise - 1.5, noise * 1e20]


def _to_choose_for(point: GridPoint) -> Iterator[Step]:
    for count in _LENGTHS:
        yield from (of_reals(point, reals) for reals in _noises(count))
    yield from (of_reals(point, np.full(3, constant)) for constant in _CONSTANTS)


def _to_requantize(point: GridPoint) -> Iterator[Step]:
    for count in _LENGTHS:
        codes = values(_stored_as(point.args["source"]), count)
        yield _of_codes(point, codes, 1, -1)
        yield _of_codes(point, codes, 0.1, -10)


def _to_convert(point: GridPoint) -> Iterator[Step]:
    return (packed(point, count) for count in _LENGTHS[1:])


def _constants(point: GridPoint) -> Iterator[Step]:
    for constant in _CONSTANTS:
        yield from (of_reals(point, np.full(count, constant)) for count in (1, 9))


def _ranges(point: GridPoint) -> Iterator[Step]:
    """Tensors that are constant, lie to one side of zero or far from it, or are tiny or huge."""
    source = point.args.get("source", "float32")
    if source == "float32":
        yield from (of_reals(point, reals) for reals in _hard_reals(point))
        return
    low, high = limits(lookup(_stored_as(source)))
    if source == "int32":
        low, high = -1001, 1001
    for constant in 0, high, low:
        yield _of_codes(point, np.full(9, constant), 0.5, 0)
    for neighbours in [high - 1, high], [low + 1, low]:
        yield _of_codes(point, np.array(neighbours), 0.5, 0)
    codes = low + noise_words("ranges", 65) % (high - low + 1)
    for scale, zero_point in (3e-20, -1), (1e20, 1), (0.5, 70_001), (0.5, -70_001):
        yield _of_codes(point, codes, scale, zero_point)


def _hard_reals(point: GridPoint) -> Iterator[Array]:
    yield from (np.full(9, constant) for constant in _CONSTANTS)
    # Their zero points do not fit 16 bits.
    for least, greatest in (1000, 1001), (-1001, -1000), (70_000, 70_003):
        yield np.linspace(least, greatest, 9)
    yield from _noises(65)
    # The ends make the scale 1, and so the halves ties. 0.49999997 + 0.5 is 1 in float32.
    target = lookup(point.args.get("target") or point.args["dtype"])
    low, high = limits(narrowed(target, point.args.get("value_bits")))
    first = -high if low else -0.5
    last = high if low else high - 0.5
    halves = np.clip([-2.5, -1.5, -0.5, 0.49999997, 0.5, 1, 1.5, 2, 2.5], first, last)
    yield np.array([first, *halves, last])


def _extremes(point: GridPoint) -> Iterator[Step]:
    """Ranges whose scale underflows or whose span overflows. To refuse them is honest."""
    for largest in _SMALLEST, 5 * _SMALLEST, 2.0**-140, 2.0**-126, 2.0**126, _LARGEST:
        for reals in spread(9, largest), np.maximum(spread(9, largest), 0):
            yield of_reals(point, reals)._replace(refusal="allowed")


def _widest(point: GridPoint) -> Iterator[Step]:
    """float32 rounds the greatest of these codes up, to one that the dtype does not have."""
    return (of_reals(point, spread(33, largest)) for largest in (1, 3.3, 1000))


def _millions(point: GridPoint) -> Iterator[Step]:
    is_choice = point.grid.op == "choose_quantization"
    yield of_reals(point, spread(MILLIONS)) if is_choice else packed(point, MILLIONS)


def in_shape(point: GridPoint) -> Iterator[Step]:
    """All of the family's tensors are aligned, and the other shapes take its longest."""
    shorts = list(FAMILIES[point.grid.op, point.grid.family](point))
    pairs: Iterable[tuple[Step, int]]
    if point.shape == "aligned":
        pairs = ((short, length) for short in shorts for length in lengths(point.shape))
    else:
        shorts.sort(key=lambda short: -elements_of(short.call).size)
        pairs = zip(shorts, lengths(point.shape), strict=False)
    for place, (short, length) in enumerate(pairs):
        yield _gathered(short, length, f"{point.shape} {place}")


def elements_of(call: Call) -> Array:
    """The tensor that a call is given: its numbers, or its codes."""
    op, args = call
    if op != "convert_tensor":
        return np.asarray(args[_ARRAYS[op]])
    codes = unpack(args["source"], args["data"], args["count"])
    return codes.view(np.float32) if args["source"] == "float32" else codes


def with_elements(call: Call, elements: Array) -> Values:
    """The arguments that give a call another tensor."""
    op, args = call
    if op != "convert_tensor":
        return {_ARRAYS[op]: elements}
    codes = elements.view(np.uint32) if args["source"] == "float32" else elements
    return {"data": pack(args["source"], codes), "count": elements.size}


def _gathered(short: Step, length: int, label: str) -> Step:
    """The two ends of the range come last, where a reduction that stops early misses them."""
    op, args = short.call
    elements = elements_of(short.call)
    least, *inner, greatest = np.resize(elements.argsort(kind="stable"), max(elements.size, 2))
    places = np.array(inner or [least]).take(order(label, len(inner) or 1, length))
    places[-2:] = least, greatest

    def gather(result: Values) -> Values:
        if "data" in result:
            codes = unpack(args["target"], result["data"], elements.size)
            return result | {"data": pack(args["target"], codes.take(places))}
        if "values" in result:
            return result | {"values": result["values"].take(places)}
        return result

    large = with_elements(short.call, elements.take(places))
    return short._replace(call=Call(op, args | large), pool=Pool(args, large, gather))


FAMILIES: Families = {
    ("choose_quantization", "tensors"): _to_choose_for,
    ("requantize", "tensors"): _to_requantize,
    ("convert_tensor", "tensors"): _to_convert,
    ("convert_tensor", "constants"): _constants,
    ("convert_tensor", "widest"): _widest,
    **{(op, "ranges"): _ranges for op in _ARRAYS},
    **{(op, "extremes"): _extremes for op in ("convert_tensor", "choose_quantization")},
    **{(op, "millions"): _millions for op in ("convert_tensor", "choose_quantization")},
}
