"""A family's blocks again, in the shapes that kernels take.

The blocks of a family's calls make a pool, and a matrix of any shape is gathered from that. One
block's answer depends on no other, so the right answer is the same gather of the pool's. Only a
tensor scale joins blocks. So that it stays the pool's, every block of a pool comes in its matrix.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import groupby

import numpy as np

from dtype_conformance.areas.blocks.formats import LARGEST, block_size
from dtype_conformance.areas.blocks.grids import FAMILIES
from dtype_conformance.planning.grids import step
from dtype_conformance.planning.shapes import LARGE_SHAPES, lengths, matrices, order
from dtype_reference import encode, nbytes
from dtype_reference.blocks.decoding import scales_shape
from dtype_reference.dtypes import Array, block_of, lookup_any
from dtype_spec.calls import Pool, Step, Values
from dtype_spec.model import GridPoint

Shape = tuple[int, int]

# Under a tensor scale that has not seen a peak this far over the rest, its block is clamped.
_PEAK_FACTOR = 16


def in_shape(point: GridPoint) -> Iterator[Step]:
    for number, calls in enumerate(_pooled_calls(point)):
        pool = _pool(point, calls)
        for place, shape in enumerate(_shapes(point, _length(pool))):
            yield _gathered(point, pool, shape, f"{point.shape} {number} {place}")
        if point.shape != "aligned":
            return


def blank_calls(point: GridPoint) -> Iterator[Values]:
    """Only before a shape, as the families' own calls are small."""
    if not point.shape:
        return
    size = block_size(point.args["dtype"])
    _, aligned = matrices("aligned", (1, size))
    yield _blank(point, (1, size))
    yield _blank(point, aligned)
    if point.shape in LARGE_SHAPES:
        rows, columns = aligned
        yield _blank(point, (2 * rows, 2 * columns))


def _blank(point: GridPoint, shape: Shape) -> Values:
    dtype, count = point.args["dtype"], math.prod(shape)
    if point.grid.op == "ggml_decode":
        return {"data": bytes(nbytes(dtype, count)), "count": count}
    if _is_given_a_scale(point):
        return {"reals": np.ones(shape, np.float32), "tensor_scale": np.float32(1)}
    if point.grid.op != "block_decode":
        return {"reals": np.ones(shape, np.float32)}
    block = block_of(dtype)
    scales = encode(block.scale, np.ones(scales_shape(block, shape)))
    return {"codes": np.zeros(shape, np.uint8), "scales": scales, "tensor_scale": np.float32(1)}


def _has_short_blocks(point: GridPoint) -> bool:
    return point.grid.family.startswith("short")


def _is_given_a_scale(point: GridPoint) -> bool:
    return point.grid.family == "given-scales"


def _chooses_a_tensor_scale(point: GridPoint) -> bool:
    if _is_given_a_scale(point) or point.args.get("tensor_scale"):
        return False
    block = lookup_any(point.args["dtype"]).block
    return point.grid.op == "block_encode" and block is not None and block.has_tensor_scale


def _pooled_calls(point: GridPoint) -> list[list[Values]]:
    """The arguments of the family's calls, in groups that can share a tensor scale."""
    family = "shapes" if _has_short_blocks(point) else point.grid.family
    calls = [own.call.args for own in FAMILIES[point.grid.op, family](point)]
    if point.shape == "aligned" and _chooses_a_tensor_scale(point):
        # Beside the peak of another call, a hard block would be all zeros.
        return [[args] for args in calls]
    return [list(group) for _, group in groupby(calls, lambda args: args.get("tensor_scale"))]


def _pool(point: GridPoint, calls: list[Values]) -> Values:
    """Their arguments, in which each array has a row for each block."""
    dtype = point.args["dtype"]
    size = block_size(dtype)
    if point.grid.op == "ggml_decode":
        data = np.frombuffer(b"".join(args["data"] for args in calls), np.uint8)
        return {"data": data.reshape(-1, nbytes(dtype, size))}
    pool = dict(calls[0])
    for name, width in ("reals", size), ("codes", size), ("scales", 1):
        if name in pool:
            pool[name] = np.concatenate([args[name].reshape(-1, width) for args in calls])
    return pool


def _arrays(values: Values) -> Values:
    return {name: value for name, value in values.items() if np.ndim(value)}


def _length(pool: Values) -> int:
    return len(next(iter(_arrays(pool).values())))


def _shapes(point: GridPoint, pool_size: int) -> list[Shape]:
    size = block_size(point.args["dtype"])
    if _has_short_blocks(point) and point.shape in ("ragged", "thin"):
        return matrices(point.shape)
    shapes = matrices(point.shape, (1, size))
    if point.shape == "aligned":
        return [_holding(pool_size * size, shapes)]
    if point.grid.op == "ggml_decode" and point.shape in LARGE_SHAPES:  # its array is flat
        return shapes[:1] if point.shape == "thin" else [(1, n) for n in lengths("layer")]
    return shapes


def _holding(count: int, shapes: list[Shape]) -> Shape:
    """The first of these that has room for so many numbers, or the last with more tiles of rows."""
    for rows, columns in shapes:
        if count <= rows * columns:
            return rows, columns
    return rows * math.ceil(count / (rows * columns)), columns


def _gathered(point: GridPoint, pool: Values, shape: Shape, label: str) -> Step:
    size, (rows, columns) = block_size(point.args["dtype"]), shape
    count = rows * math.ceil(columns / size)
    has_a_peak = point.shape != "aligned" and _chooses_a_tensor_scale(point)
    # What would not fit is left out of the pool too.
    pool = pool | {name: blocks[: count - has_a_peak] for name, blocks in _arrays(pool).items()}
    indices = order(label, _length(pool), count - has_a_peak)
    if has_a_peak:
        # Late in a layer, but not in its last tile. In the other shapes, in the tail of each axis.
        place = count * 5 // 7 if point.shape == "layer" else count - 1
        indices = np.insert(indices, place, _length(pool))
        pool = pool | {"reals": _with_a_peak(pool["reals"], (columns - 1) % size)}

    if point.grid.op == "ggml_decode":
        small, large = (_as_bytes(blocks, size) for blocks in (pool["data"], pool["data"][indices]))
    else:
        small, large = pool, _gather(indices, shape, pool)
    if point.grid.op == "block_encode" and columns % size:  # a short block has another amax
        return step(point, **large)
    gather = partial(_gather_result, point, indices, shape, _length(pool))
    large_arrays = {name: large[name] for name in _arrays(pool)}
    return step(point, **large)._replace(pool=Pool(small, large_arrays, gather))


def _with_a_peak(blocks: Array, column: int) -> Array:
    """One more block, in which one number is far the largest of all."""
    with_peak = np.concatenate([blocks, blocks[:1]])
    amax = float(np.abs(blocks).max())
    with_peak[-1, column] = -min(_PEAK_FACTOR * amax, LARGEST)
    return with_peak


def _as_bytes(blocks: Array, size: int) -> Values:
    return {"data": blocks.tobytes(), "count": len(blocks) * size}


def _gather(indices: Array, shape: Shape, pool: Values) -> Values:
    """Matrices of these blocks, in which the last block of a row is cut to fit."""
    rows, columns = shape
    gathered = dict(pool)
    for name, blocks in _arrays(pool).items():
        matrix = blocks[:, :columns].take(indices, axis=0).reshape(rows, -1)
        gathered[name] = np.ascontiguousarray(matrix[:, :columns])
    return gathered


def _gather_result(
    point: GridPoint, indices: Array, shape: Shape, pool_size: int, result: Values
) -> Values:
    if point.grid.op == "ggml_decode":
        return {"reals": result["reals"].reshape(pool_size, -1)[indices].ravel()}
    if point.grid.op == "ggml_encode":
        blocks = np.frombuffer(result["data"], np.uint8).reshape(pool_size, -1)
        return {"data": blocks[indices].tobytes()}
    return _gather(indices, shape, result)
