"""Smaller tensors that may show the same fault: some of the rows, or part of the only row."""

import math
from collections.abc import Iterator

from dtype_conformance.areas.tensors.shrinking import parts
from dtype_reference.bitsandbytes import NESTED_BLOCK_SIZE
from dtype_spec.calls import Call, Values


def smaller(call: Call) -> Iterator[Call]:
    args = call.args
    shape = args["reals"].shape if "reals" in args else args["shape"]
    if len(shape) != 2:
        return
    rows, columns = shape
    size = args["block_size"]
    # A part must start where a scale does, and a nested one too.
    period = size * NESTED_BLOCK_SIZE if "nested_absmax" in args else size
    for axis, kept in parts(shape, (1, size)):
        if axis == 0:
            start, part_shape = kept.start * columns, (len(kept), columns)
        else:
            start, part_shape = kept.start, (1, len(kept))
        if (axis == 0 or rows == 1) and start % period == 0:
            yield Call(call.op, args | _part(args, start, part_shape))


def _part(args: Values, start: int, shape: tuple[int, int]) -> Values:
    stop = start + math.prod(shape)
    if "reals" in args:
        return {"reals": args["reals"].ravel()[start:stop].reshape(shape).copy()}

    def covering(size: int) -> slice:
        return slice(start // size, -(-stop // size))

    part = {"data": args["data"][covering(2)], "shape": shape}
    blocks = covering(args["block_size"])
    if "absmax" in args:
        return part | {"absmax": args["absmax"][blocks].copy()}
    nested_blocks = covering(args["block_size"] * NESTED_BLOCK_SIZE)
    return part | {
        "absmax_codes": args["absmax_codes"][blocks],
        "nested_absmax": args["nested_absmax"][nested_blocks].copy(),
    }
