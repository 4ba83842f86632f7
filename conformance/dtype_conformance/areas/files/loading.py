"""The grids of `load_tensor`. A grid gives as `path` a word for its file: a dtype, or a kind.

Each step expects the tensor that went into its file, and not what the reference reads there.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.files import inputs, making
from dtype_conformance.areas.files.inputs import Tensors, tensor
from dtype_conformance.planning.grids import step
from dtype_reference.files import gguf, onnx_writing
from dtype_reference.files.header import Tensor
from dtype_spec.calls import Step
from dtype_spec.defined import cache_by_dtype
from dtype_spec.errors import unknown
from dtype_spec.model import GridPoint
from dtype_spec.tensor_files import File

_GIGABYTE = 2**30
_MOST_ASKED = 8
# From some tensors, and words that read after "a file".
Make = Callable[[Tensors, str], File]


def load(point: GridPoint, file: File, name: str, expected: Tensor, **options: int) -> Step:
    expect = dict(zip(("dtype", "shape", "data"), expected, strict=True))
    return step(point, path=file, name=name, **options)._replace(expect=expect)


def maker(point: GridPoint) -> Make:
    if point.grid.family == "typed":
        return partial(making.onnx_model, data_fields=onnx_writing.typed_data)
    if point.grid.family == "external":
        return making.onnx_external
    return partial(making.usual, point.args["format"])


def loads(point: GridPoint, tensors: Tensors, about: str, make: Make) -> Iterator[Step]:
    """A step for each tensor, or for the last of many. A .npy file has only one, named ""."""
    if point.args["format"] == "npy":
        yield from (load(point, make({"": own}, about), "", own) for own in tensors.values())
        return
    file = make(tensors, about)
    asked = tensors if len(tensors) <= _MOST_ASKED else [max(tensors)]
    yield from (load(point, file, name, tensors[name]) for name in asked)


def _dtype(point: GridPoint) -> Iterator[Step]:
    dtype = point.args["path"]
    places = {"typed": " in its typed field", "external": " in external data"}
    about = f"with {dtype}{places.get(point.grid.family, '')}"
    return loads(point, inputs.of_dtype(point.args["format"], dtype), about, maker(point))


def _kind(point: GridPoint) -> Iterator[Step]:
    about, tensors = inputs.of_kind(point.args["format"], point.args["path"])
    return loads(point, tensors, about, maker(point))


def _npy_orders(point: GridPoint) -> Iterator[Step]:
    """Small, of rank 3, and past a tile on each axis. The last big-endian one has both orders."""
    dtype, is_big_endian = point.args["path"], point.grid.family == "big-endian"
    for shape in (2, 3), (2, 3, 4), inputs.RAGGED, inputs.RAGGED[::-1]:
        is_fortran = not is_big_endian or shape == inputs.RAGGED[::-1]
        about = f"with {'big-endian ' if is_big_endian else ''}{dtype} {shape}"
        about += " in Fortran order" if is_fortran else ""
        own = tensor(dtype, shape)
        yield load(point, making.npy_in_order(own, about, is_fortran, is_big_endian), "", own)


def _header(point: GridPoint) -> Iterator[Step]:
    """One tensor that follows another, after each of some sets of metadata."""
    kind = point.args["path"]
    if kind not in _METADATA:
        raise ValueError(unknown("kind of header", kind, _METADATA))
    for file in _with_headers(point.args["format"], kind):
        yield load(point, file, "b", inputs.with_names("b")["b"])


@cache_by_dtype
def _with_headers(format: str, kind: str) -> list[File]:
    """A long header is slow to write, and a diagnosis asks for it again."""
    tensors = inputs.with_names("a", "b")
    return [making.usual(format, tensors, about, own) for about, own in _METADATA[kind]()]


_Metadata = Iterable[tuple[str, dict[str, Any]]]


def _lengths() -> _Metadata:
    """Around the steps of a varint and of 16 bits, and past a buffer of a megabyte."""
    for length in 0, 127, 128, 16_384, 65_536, 2**20 + 1:
        yield f"with {length:,} bytes of text in its header", {"general.description": "x" * length}


def _paddings() -> _Metadata:
    """One of these headers ends on the alignment, and so has no padding."""
    for length in range(gguf.USUAL_ALIGNMENT):
        yield f"with a name of {length} bytes in its metadata", {"general.name": "x" * length}


def _alignments() -> _Metadata:
    for alignment in 8, 16, 32, 64, 128, 256, 4096, 65_536:
        yield f"that is aligned to {alignment:,} bytes", {gguf.ALIGNMENT_KEY: np.uint32(alignment)}


def _every_type() -> _Metadata:
    for item in map(np.dtype, gguf.NUMBERS.values()):
        yield f"with {item.name} in its metadata", {"test.one": item.type(1)}
        yield f"with an array of {item.name} in its metadata", {"test.three": np.ones(3, item)}


def _vocabulary() -> _Metadata:
    tokens = ["", "\n", "▁größe", *map(str, range(5000))]
    scores = np.zeros(len(tokens), "<f4")
    yield "with a vocabulary", {"tokenizer.ggml.tokens": tokens, "tokenizer.ggml.scores": scores}


def _large_vocabulary() -> _Metadata:
    """Past what a length of 16 bits holds, as most are now."""
    tokens = list(map(str, range(2**16 + 3)))
    yield f"with a vocabulary of {len(tokens):,} tokens", {"tokenizer.ggml.tokens": tokens}


def _lookalikes() -> _Metadata:
    entry = '"b":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}'
    yield "whose metadata looks like a tensor", {"b": entry, "shape": "\\"}


_METADATA: dict[str, Callable[[], _Metadata]] = {
    "header-lengths": _lengths,
    "header-paddings": _paddings,
    "alignments": _alignments,
    "metadata-types": _every_type,
    "vocabulary": _vocabulary,
    "large-vocabulary": _large_vocabulary,
    "metadata-lookalikes": _lookalikes,
}


def rows(point: GridPoint, whole: Tensor, spans: Iterable[tuple[int, int]]) -> Iterator[Step]:
    """A step for each first row and count of rows, in a tensor that follows another."""
    format, (dtype, (height, *row_shape), data) = point.args["format"], whole
    name = "" if format == "npy" else "b"
    tensors = {name: whole} if format == "npy" else {"a": tensor(dtype, whole[1], "a"), name: whole}
    file = making.usual(format, tensors, f"with {dtype} {whole[1]}")
    row_bytes = len(data) // height
    for first, count in spans:
        part = dtype, (count, *row_shape), data[first * row_bytes : (first + count) * row_bytes]
        yield load(point, file, name, part, first_row=first, row_count=count)


def _rows(point: GridPoint) -> Iterator[Step]:
    dtype = point.args["path"]
    unit = inputs.row_unit("safetensors", dtype)
    yield from rows(point, tensor(dtype, (5, 3 * unit)), [(0, 1), (1, 3), (4, 1), (0, 5)])
    yield from rows(point, tensor(dtype, (4, 3, 2 * unit)), [(1, 2)])


def _gigabytes(point: GridPoint) -> int:
    sizes = {"past-2GiB": 2, "past-4GiB": 4}
    if point.args["path"] not in sizes:
        raise ValueError(unknown("distance", point.args["path"], sizes))
    return sizes[point.args["path"]]


def _far(point: GridPoint) -> Iterator[Step]:
    """A small tensor after some of a gigabyte each, so that only its offset is large."""
    count, last = _gigabytes(point), tensor("float32", (2, 4))
    tensors: dict[str, making.Sparse] = {
        f"filler.{index}": ((2**14, 2**14), (_GIGABYTE,)) for index in range(count)
    }
    tensors["last"] = last[1], (last[2],)
    file = making.sparse(
        point.args["format"], tensors, f"with a tensor after {count} GiB of others"
    )
    yield load(point, file, "last", last)


def _far_rows(point: GridPoint) -> Iterator[Step]:
    format, count, width = point.args["format"], _gigabytes(point), 64
    name, last = "" if format == "npy" else "a", tensor("float32", (2, width))
    first_row = count * _GIGABYTE // (4 * width)
    whole: making.Sparse = (first_row + 2, width), (count * _GIGABYTE, last[2])
    file = making.sparse(format, {name: whole}, f"with a tensor of over {count} GiB")
    yield load(point, file, name, last, first_row=first_row, row_count=2)


def cuts(point: GridPoint, whole: Tensor) -> tuple[Step, bytes, int]:
    """The step that loads a sound file, that file's bytes, and where its tensor's data ends."""
    name = "" if point.args["format"] == "npy" else "a"
    file = making.usual(point.args["format"], {name: whole}, "that is sound")
    content = b"".join(piece for piece in file.pieces or () if isinstance(piece, bytes))
    return load(point, file, name, whole), content, content.rindex(whole[2]) + len(whole[2])


def cut_short(sound: Step, content: bytes, length: int) -> Step:
    call = sound.call
    file = File((content[:length],), "that is cut short")
    return Step(call._replace(args=call.args | {"path": file}), {}, "required")


def _cut_short(point: GridPoint) -> Iterator[Step]:
    """The sound file comes first, so that to refuse everything is no pass.

    A loader that maps the file meets zeros up to the end of a page, and a fault after that.
    """
    sound, content, end = cuts(point, tensor("float32", (3000,)))
    start = end - 4 * 3000
    yield sound
    for length in sorted({0, 3, 8, 9, 20, start // 2, start - 1, start, 4096, end - 4, end - 1}):
        yield cut_short(sound, content, length)


FAMILIES: Families = {
    ("load_tensor", "dtype"): _dtype,
    ("load_tensor", "typed"): _dtype,
    ("load_tensor", "external"): _dtype,
    ("load_tensor", "fortran-order"): _npy_orders,
    ("load_tensor", "big-endian"): _npy_orders,
    ("load_tensor", "kind"): _kind,
    ("load_tensor", "header"): _header,
    ("load_tensor", "rows"): _rows,
    ("load_tensor", "far"): _far,
    ("load_tensor", "far-rows"): _far_rows,
    ("load_tensor", "cut-short"): _cut_short,
}
