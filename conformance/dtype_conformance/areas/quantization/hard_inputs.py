"""The inputs that break quantisers, and the packed tensors of `convert_tensor`."""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.storage.grids import values
from dtype_conformance.planning.grids import noise_words, step
from dtype_reference import pack
from dtype_reference.dtypes import Array, limits, lookup, lookup_any
from dtype_spec.calls import Step, Values
from dtype_spec.model import GridPoint

# More than a stack holds. As hex, its int64 results still fit one message of the protocol.
MILLIONS = 2**21 + 3
_LENGTHS = 2, 3, 7, 8, 9, 17, 65
_SMALLEST, _LARGEST = 2.0**-149, float(np.finfo(np.float32).max)


def spread(count: int, largest: float = 1, label: str = "") -> Array:
    """Noise from -largest to largest, with both of those in it."""
    numbers = noise_words(f"spread {label} {count}", count) / 2.0**63
    numbers[[0, -1]] = 1, -1
    return np.asarray(numbers * largest, np.float32)


def packed(point: GridPoint, count: int, label: str = "") -> Step:
    """A tensor whose elements every target can hold, or else be scaled to."""
    source, target = point.args["source"], point.args["target"]
    if source == "float32":
        return _of_reals(point, spread(count, 1000.7 if target == "int32" else 3.3, label))
    narrow = (
        target if source == "int32" and lookup_any(target).quantization == "symmetric" else source
    )
    codes = np.resize(values("sym12" if narrow == "sym_int32" else narrow, min(count, 4099)), count)
    scheme = lookup_any(source).quantization
    scale, zero_point = np.float32(0.1 if scheme else 1), -10 * (scheme == "asymmetric")
    data = pack(source, np.roll(codes, len(label)))
    return step(point, data=data, count=count, scale=scale, zero_point=zero_point)


def _of_reals(point: GridPoint, reals: Array) -> Step:
    if point.grid.op == "choose_quantization":
        return step(point, reals=reals)
    data = reals.astype("<f4").tobytes()
    return step(point, data=data, count=reals.size, scale=np.float32(1), zero_point=0)


def _tensors(point: GridPoint) -> Iterator[Step]:
    return (packed(point, count) for count in _LENGTHS)


def _constants(point: GridPoint) -> Iterator[Step]:
    for constant in 0, -0.0, 2.5, -0.1:
        yield from (_of_reals(point, np.full(count, constant, np.float32)) for count in (1, 9))


def _extremes(point: GridPoint) -> Iterator[Step]:
    """Ranges whose scale underflows or whose span overflows. To refuse them is honest."""
    for largest in _SMALLEST, 5 * _SMALLEST, 2.0**-140, 2.0**-126, 2.0**126, _LARGEST:
        for reals in spread(9, largest), np.maximum(spread(9, largest), 0):
            yield _of_reals(point, reals)._replace(refusal="allowed")


def _widest(point: GridPoint) -> Iterator[Step]:
    """float32 rounds the greatest of these codes up, to one that the dtype does not have."""
    for largest in 1, 3.3, 1000:
        reals = spread(33, largest)
        if point.grid.op == "convert_tensor":
            yield _of_reals(point, reals)
            continue
        low, high = limits(lookup(point.args["dtype"]))
        scale = np.float32(2 * largest / (high - low))
        zero_point = 0 if low else -(high + 1) // 2
        yield step(point, reals=np.append(reals, 2 * reals), scale=scale, zero_point=zero_point)


def _millions(point: GridPoint) -> Iterator[Step]:
    if point.grid.op != "quantize":
        is_choice = point.grid.op == "choose_quantization"
        yield _of_reals(point, spread(MILLIONS)) if is_choice else packed(point, MILLIONS)
        return
    low, high = limits(lookup(point.args["dtype"]))
    codes = np.resize(np.arange(low + 1, high + 1), MILLIONS)
    parameters: Values = {"scale": np.float32(0.5), "zero_point": 0}
    yield step(point, reals=((codes - 0.25) / 2).astype(np.float32), **parameters)


FAMILIES: Families = {
    ("convert_tensor", "tensors"): _tensors,
    ("convert_tensor", "constants"): _constants,
    **{(op, "extremes"): _extremes for op in ("convert_tensor", "choose_quantization")},
    **{(op, "widest"): _widest for op in ("convert_tensor", "quantize")},
    **{(op, "millions"): _millions for op in ("convert_tensor", "choose_quantization", "quantize")},
}
