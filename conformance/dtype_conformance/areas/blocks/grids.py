"""The families of the four operations."""

from collections.abc import Callable, Iterator
from functools import partial

from dtype_conformance.area import Families
from dtype_conformance.areas.blocks import decode_grids, encode_grids, ggml_grids
from dtype_conformance.areas.blocks.half import step
from dtype_reference.dtypes import Array, block_of, struct_of
from dtype_spec.calls import Step, Values
from dtype_spec.model import GridPoint


def _with_arguments(
    arguments: Callable[[str], Iterator[Values]], point: GridPoint
) -> Iterator[Step]:
    return (step(point, **args) for args in arguments(point.args["dtype"]))


def _encoding(matrices: Callable[[str], Iterator[Array]], point: GridPoint) -> Iterator[Step]:
    dtype = point.args["dtype"]
    require_its_dtype = struct_of if point.grid.op == "ggml_encode" else block_of
    require_its_dtype(dtype)
    return (step(point, reals=reals) for reals in matrices(dtype))


FAMILIES: Families = {
    ("block_encode", "given-scales"): partial(_with_arguments, encode_grids.under_given_scales),
    **{
        ("block_decode", name): partial(_with_arguments, f)
        for name, f in decode_grids.ARGUMENTS.items()
    },
    **{
        ("ggml_decode", name): partial(_with_arguments, f)
        for name, f in ggml_grids.ARGUMENTS.items()
    },
    **{("block_encode", name): partial(_encoding, f) for name, f in encode_grids.MATRICES.items()},
    **{
        ("ggml_encode", name): partial(_encoding, f)
        for name, f in encode_grids.MATRICES.items()
        if not name.startswith("short")  # ggml has only whole blocks
    },
}
