"""Each kind of view as a large matrix, for a library that copies what it imports or exports."""

from collections.abc import Iterator

from dtype_conformance.areas.dlpack.grids import View, mask_memory, memory_length
from dtype_conformance.areas.storage.shapes import Blocks, blocks_of
from dtype_conformance.planning.grids import step
from dtype_conformance.planning.shapes import TILE, lengths, matrices
from dtype_reference import element_bits, element_bytes, unpack
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint


def in_shape(point: GridPoint) -> Iterator[Step]:
    if point.grid.op == "dlpack_convert_mask":
        return _masks(point)
    if point.grid.op not in ("dlpack_import", "dlpack_export"):
        raise ValueError(f"`{point.grid.op}` has no `shapes`")
    return _tensors(point)


def _matrices(shape: str) -> list[tuple[int, int]]:
    """A layer is as long as a flat one, since to read it takes several indices for each element."""
    if shape == "layer":
        return [(length // TILE, TILE) for length in lengths(shape)]
    return matrices(shape)


def _view(family: str, rows: int, columns: int) -> View:
    strides, start = {
        "compact": ((columns, 1), 0),
        "odd": ((columns, 1), 0),
        "permuted": ((1, rows), 0),
        "gaps": ((2 * columns + 3, 2), 0),
        "repeated": ((0, 1), 0),
        "offset": ((columns, 1), 257),
        "reversed": ((-columns, 1), (rows - 1) * columns),
    }[family]
    return (rows, columns), strides, start


def _tensors(point: GridPoint) -> Iterator[Step]:
    dtype = point.args["dtype"]
    for place, (rows, columns) in enumerate(_matrices(point.shape)):
        shape, strides, start = _view(point.grid.family, rows, columns)
        blocks = Blocks(f"{point.shape} {place}", memory_length(shape, strides, start))
        if point.grid.op == "dlpack_import":
            data, offset = blocks.stream(dtype), start * element_bytes(dtype)
            yield step(point, shape=shape, strides=strides, data=data, byte_offset=offset)
        else:
            unsigned = f"uint{element_bits(dtype)}"
            pool = unpack(unsigned, blocks.pool_stream(dtype), blocks.pool_count)
            yield step(point, memory=blocks.gather(pool), shape=shape, strides=strides, start=start)


def _masks(point: GridPoint) -> Iterator[Step]:
    for place, bools in enumerate(blocks_of(point)):
        dtype, size = mask_memory(point.args["source"], bools.count)
        data = Blocks(f"mask {place}", size).stream(dtype)
        yield step(point, data=data, count=bools.count)
