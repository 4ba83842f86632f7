"""Any shape, with blocks of the kinds that the grids have."""

from collections.abc import Callable

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.strategies import DrawFn

from dtype_conformance.area import Fuzzing, Strategies
from dtype_conformance.areas.blocks import decode_grids, encode_grids, ggml_grids, weights
from dtype_conformance.areas.blocks.formats import block_size
from dtype_conformance.areas.blocks.half import step
from dtype_conformance.areas.blocks.pinned import settled
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint

_labels = st.integers(0, 2**32).map(str)
_few = st.integers(1, 4) | st.integers(1, 12)
_MOST_BLOCKS = 140


def _shape(draw: DrawFn, point: GridPoint) -> tuple[int, int]:
    size, family = block_size(point.args["dtype"]), point.grid.family
    rows = 1 if family == "short-block" else draw(_few)
    columns = size * draw(_few | st.integers(1, _MOST_BLOCKS // rows))
    if family.startswith("short"):
        columns -= draw(st.integers(1, size - 1))
    return rows, columns


def _decode(draw: DrawFn, point: GridPoint) -> Step:
    args = decode_grids.noisy(point.args["dtype"], *_shape(draw, point), draw(_labels))
    if point.grid.family == "tensor-scales":
        args["tensor_scale"] = np.float32(draw(st.floats(2.0**-90, 2.0**90, width=32)))
    return step(point, **args)


def _ggml_decode(draw: DrawFn, point: GridPoint) -> Step:
    count = draw(_few | st.integers(1, _MOST_BLOCKS))
    return step(point, **ggml_grids.noisy(point.args["dtype"], count, draw(_labels)))


def _matrix(draw: DrawFn, point: GridPoint) -> Step:
    reals = weights.matrix(point.args["dtype"], *_shape(draw, point), draw(_labels))
    return step(point, reals=reals)


def _given_scale(draw: DrawFn, point: GridPoint) -> Step:
    reals = weights.matrix(point.args["dtype"], *_shape(draw, point), draw(_labels))
    tensor_scale = np.float32(draw(st.floats(2.0**-16, 2.0**8, width=32)))
    return step(point, reals=reals, tensor_scale=tensor_scale)


def _repeats(draw: DrawFn, point: GridPoint) -> Step:
    reals = encode_grids.repeats(point.args["dtype"], draw(_few), draw(_few), draw(_labels))
    return step(point, reals=reals)


def _peaks(draw: DrawFn, point: GridPoint) -> Step:
    dtype, label = point.args["dtype"], draw(_labels)
    kind = "usual" if point.grid.family == "settled" else point.grid.family
    known = weights.exponent_range(dtype, kind)
    first = draw(st.integers(known.start, known.stop - 1))
    exponents = range(first, draw(st.integers(first + 1, known.stop)))
    peaks = weights.any_peaks(label, draw(_few), exponents)
    blocks = weights.blocks_around(peaks, block_size(dtype), label)
    if point.grid.family == "settled":
        blocks = settled(dtype, blocks)
        assume(blocks.size)
    return step(point, reals=blocks)


_ENCODING: dict[str, Callable[[DrawFn, GridPoint], Step]] = {
    **dict.fromkeys(("tiny", "usual", "huge", "settled"), _peaks),
    **dict.fromkeys(("shapes", "short-block", "short-rows"), _matrix),
    "repeats": _repeats,
}

_STRATEGIES: Strategies = {
    **{
        ("block_decode", f): _decode
        for f in ("shapes", "short-block", "short-rows", "tensor-scales")
    },
    **{("ggml_decode", f): _ggml_decode for f in ("counts", "written")},
    ("block_encode", "given-scales"): _given_scale,
    **{("block_encode", f): made for f, made in _ENCODING.items()},
    **{("ggml_encode", f): made for f, made in _ENCODING.items() if not f.startswith("short")},
}
FUZZING = Fuzzing(_STRATEGIES)
