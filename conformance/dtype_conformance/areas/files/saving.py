"""The grids of `save_tensors`. A grid gives as `path` a word for its file: a dtype, or a kind."""

from collections.abc import Iterator

from dtype_conformance.area import Families
from dtype_conformance.areas.files import inputs
from dtype_conformance.areas.files.inputs import Tensors, tensor
from dtype_conformance.planning.grids import step
from dtype_spec.calls import Call, Step
from dtype_spec.model import GridPoint
from dtype_spec.tensor_files import File


def saves(point: GridPoint, tensors: Tensors, about: str = "") -> Iterator[Step]:
    """One step, or for .npy a step for each tensor. A saver may refuse a view."""
    is_npy = point.args["format"] == "npy"
    for together in [{"": own} for own in tensors.values()] if is_npy else [tensors]:
        made = step(point, path=File(about=about), tensors=together)
        yield made._replace(refusal="allowed") if "view" in point.args else made


def _dtype(point: GridPoint) -> Iterator[Step]:
    dtype = point.args["path"]
    return saves(point, inputs.of_dtype(point.args["format"], dtype), f"with {dtype}")


def _kind(point: GridPoint) -> Iterator[Step]:
    about, tensors = inputs.of_kind(point.args["format"], point.args["path"])
    return saves(point, tensors, about)


def whole_first(point: GridPoint) -> Step:
    """A plain tensor, so that to refuse everything is no pass."""
    format = point.args["format"]
    tensors = {"" if format == "npy" else "a": tensor("float32", (3,))}
    return Step(Call(point.grid.op, {"format": format, "path": File(), "tensors": tensors}))


def _views(point: GridPoint) -> Iterator[Step]:
    """A square's transpose keeps its shape, and a column's slice is contiguous."""
    yield whole_first(point)
    for shape in (2, 2), (3, 5), (4, 1), (2, 3, 4), inputs.RAGGED:
        yield from saves(point, {"a": tensor("float32", shape)})


def _header_lengths(point: GridPoint) -> Iterator[Step]:
    """Names, or for .npy shapes, that end the header at different places."""
    for length in 1, 2, 3, 4:
        yield from saves(point, {"w" * (7 * length): tensor("float32", (3,) * length)})


def _lacked(point: GridPoint) -> Iterator[Step]:
    yield whole_first(point)
    for made in saves(point, {"a": tensor(point.args["path"], (3,))}):
        yield made._replace(refusal="allowed")


def with_fewer_tensors(call: Call) -> Iterator[Call]:
    pairs = list(call.args.get("tensors", {}).items())
    middle = len(pairs) // 2
    for half in (pairs[:middle], pairs[middle:]) if middle else ():
        yield Call(call.op, call.args | {"tensors": dict(half)})


FAMILIES: Families = {
    ("save_tensors", "dtype"): _dtype,
    ("save_tensors", "kind"): _kind,
    ("save_tensors", "views"): _views,
    ("save_tensors", "header-lengths"): _header_lengths,
    ("save_tensors", "lacked"): _lacked,
}
