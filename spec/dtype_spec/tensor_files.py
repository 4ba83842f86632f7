"""The types of value that loaders and savers of tensor files take and give.

In a call, `path` is a `File`: contents, and no place. `dtype_spec.disk` gives it a place for the
length of the call, so an implementation sees a str, and no report or baseline holds a real path.
"""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from dtype_reference import tensor_nbytes
from dtype_reference.files.header import Shape, Tensor
from dtype_spec.values import BYTES, DTYPE, INT, INTS, TEXT, Ints, Text, ValueType

MAX_FILE_BYTES = 2**34
_SHOWN_TENSORS = 3

# A file's contents. An integer stands for that many zero bytes, which need not be stored.
Pieces = tuple[bytes | int, ...]


class File(NamedTuple):
    pieces: Pieces | None = None  # None if the file does not exist yet
    about: str = ""  # reads after "a file", such as "that is cut short"
    beside: Mapping[str, Pieces] = {}  # other files, by their paths from its folder


class Saved(NamedTuple):
    """What the reference finds in a file that a saver wrote."""

    tensors: tuple[tuple[str, Tensor], ...] = ()  # by name
    damage: str = ""  # why it cannot be read
    flaw: str = ""  # a rule of the format that it breaks, although it can be read


def length_of(pieces: Pieces) -> int:
    return sum(piece if isinstance(piece, int) else len(piece) for piece in pieces)


def comparable_shape(format: str, shape: Shape) -> Shape:
    """ggml gives every tensor four axes, so to it (1, 8) and (8,) are the same shape."""
    return (1,) * (4 - len(shape)) + shape if format == "gguf" else shape


class FilePath(Text):
    """A spec file writes `{ bytes, about, beside }`, or `{}` for a saver's new file."""

    name = "a path"

    def load(self, raw: object, dtype: str) -> File | str:
        if not isinstance(raw, dict):
            return self.accept(raw, dtype)
        beside = raw.get("beside", {})
        if raw.keys() - {"bytes", "about", "beside"} or not isinstance(beside, dict):
            raise ValueError("expected a table of `bytes`, `about` and `beside`")
        return File(
            _load_pieces(raw["bytes"]) if "bytes" in raw else None,
            TEXT.accept(raw.get("about", ""), ""),
            {_inside(name): _load_pieces(pieces) for name, pieces in beside.items()},
        )

    def literal(self, value: File | str) -> Any:
        return _dump_file(value, "wire")

    def binary(self, value: File | str) -> Any:
        """Without its words, so that a fingerprint does not depend on them."""
        return _dump_file(value._replace(about="") if isinstance(value, File) else value, "binary")

    def show(self, value: File | str, dtype: str) -> str:
        if isinstance(value, str):
            return repr(value)
        if value.pieces is None:
            return "<a new file>"
        words = f"a file of {length_of(value.pieces):,} bytes {value.about}"
        return f"<{words.strip()}>"

    def size(self, value: File | str) -> int:
        return 0 if isinstance(value, str) else length_of(value.pieces or ())


def _load_pieces(raw: object) -> Pieces:
    if not isinstance(raw, list):
        raise ValueError("expected a list of hex strings, { text = ... } and { zeros = ... }")
    pieces = tuple(map(_load_piece, raw))
    if length_of(pieces) > MAX_FILE_BYTES:
        raise ValueError(f"a file may have {MAX_FILE_BYTES // 2**30} GiB at most")
    return pieces


def _load_piece(raw: object) -> bytes | int:
    if isinstance(raw, dict) and raw.keys() == {"text"}:
        return TEXT.accept(raw["text"], "").encode()
    if isinstance(raw, dict) and raw.keys() == {"zeros"}:
        if (count := INT.load(raw["zeros"], "")) < 0:
            raise ValueError("`zeros` cannot be negative")
        return count
    return BYTES.load(raw, "")


def _inside(name: str) -> str:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.parts or "\0" in name:
        raise ValueError(f"{name!r} is not a path within the file's folder")
    return name


def _dump_file(file: File | str, form: str) -> Any:
    def dump(pieces: Pieces) -> list[object]:
        return [{"zeros": p} if isinstance(p, int) else getattr(BYTES, form)(p) for p in pieces]

    if isinstance(file, str):
        return file
    table: dict[str, object] = {"about": file.about} if file.about else {}
    if file.pieces is not None:
        table["bytes"] = dump(file.pieces)
    if file.beside:
        table["beside"] = {name: dump(pieces) for name, pieces in file.beside.items()}
    return table


class ShapeInFile(Ints):
    """Its field is `of` the format, which is what its methods are given as `dtype`."""

    def canonical(self, value: Shape, dtype: str) -> object:
        return comparable_shape(dtype, value)


class NamedTensors(ValueType):
    """A spec file and the protocol write each tensor as `{ dtype, shape, data }`."""

    name = "a dict from each name to (dtype, shape, data)"
    c_type, c_length = "dtp_tensor", "count"

    def load(self, raw: object, dtype: str) -> dict[str, Tensor]:
        tensors = _load_tensors(raw)
        for name, (own_dtype, shape, data) in tensors.items():
            if len(data) != tensor_nbytes(own_dtype, shape or (1,)):
                raise ValueError(f"the data of {name!r} does not fit its dtype and shape")
        return tensors

    def literal(self, value: Mapping[str, Tensor]) -> Any:
        return _dump_tensors(value, "wire")

    def binary(self, value: Mapping[str, Tensor]) -> Any:
        return _dump_tensors(value, "binary")

    def show(self, value: Mapping[str, Tensor], dtype: str) -> str:
        first = list(value.items())[:_SHOWN_TENSORS]
        shown = [f"{name!r:.80}: {show_tensor(tensor)}" for name, tensor in first]
        if len(value) > len(first):
            shown.append(f"... {len(value):,} in all")
        return f"{{{', '.join(shown)}}}"

    def size(self, value: Mapping[str, Tensor]) -> int:
        return sum(len(name) + len(data) for name, (_, _, data) in value.items())


def show_tensor(tensor: Tensor) -> str:
    dtype, shape, data = tensor
    return f"{dtype} {shape} {BYTES.show(data, dtype)}"


def _load_tensors(raw: object) -> dict[str, Tensor]:
    if not isinstance(raw, dict):
        raise ValueError("expected a table of tensors by name")
    tensors = {}
    for name, parts in raw.items():
        if not isinstance(parts, dict) or parts.keys() != {"dtype", "shape", "data"}:
            raise ValueError(f"{name!r} must have `dtype`, `shape` and `data`")
        dtype, shape = DTYPE.load(parts["dtype"], ""), INTS.load(parts["shape"], "")
        tensors[name] = dtype, shape, BYTES.load(parts["data"], "")
    return tensors


def _dump_tensors(tensors: Mapping[str, Tensor], form: str) -> dict[str, Any]:
    return {
        name: {"dtype": dtype, "shape": list(shape), "data": getattr(BYTES, form)(data)}
        for name, (dtype, shape, data) in tensors.items()
    }


class SavedFile(ValueType):
    """Whatever a saver returns is ignored, as its answer is on the disk."""

    name = "nothing: the file is read back"

    def accept(self, value: object, dtype: str) -> Saved:
        return value if isinstance(value, Saved) else Saved()

    def load(self, raw: object, dtype: str) -> Saved:
        if not isinstance(raw, dict) or raw.keys() != set(Saved._fields):
            return Saved()
        tensors = tuple(_load_tensors(raw["tensors"]).items())
        return Saved(tensors, str(raw["damage"]), str(raw["flaw"]))

    def literal(self, value: Saved) -> Any:
        return value._asdict() | {"tensors": _dump_tensors(dict(value.tensors), "wire")}

    def canonical(self, value: Saved, dtype: str) -> object:
        """Of an error, only the kind counts: its numbers change with the writer's every release."""
        return value.tensors, value.damage.partition(":")[0], bool(value.flaw)

    def show(self, value: Saved, dtype: str) -> str:
        if value.damage:
            return "a file that cannot be read"
        return f"a file that holds {TENSORS.show(dict(value.tensors), dtype)}"


PATH, SHAPE, TENSORS, SAVED = FilePath(), ShapeInFile("size_t"), NamedTensors(), SavedFile()
