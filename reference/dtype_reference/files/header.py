"""What the four formats have in common: a header that lists tensors, and the ways it goes wrong."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

from dtype_reference.storage.sizes import tensor_nbytes

MAX_RANK = 32
MAX_DIMENSION = 2**63 - 1

Shape = tuple[int, ...]
# A dtype, a shape with its outermost axis first, and the dense row-major stream or ggml's blocks.
Tensor = tuple[str, Shape, bytes]
Tensors = Mapping[str, Tensor]

Kind = Literal[
    "missing",  # there is no such file
    "lfs-pointer",  # Git LFS's stand-in for a file that was not downloaded
    "wrong-format",
    "truncated",  # the header claims more than the file holds
    "malformed",  # the header breaks the format's rules
    "wrong-size",  # a tensor's bytes do not fit its dtype and shape
    "overlap",  # two tensors share bytes
    "gap",  # bytes of a safetensors file belong to no tensor
    "outside",  # ONNX's external data lies outside the model's folder
    "limit",  # it is over one of our limits
    "unsupported",  # the format allows it, and we do not read it
]


class FileError(ValueError):
    """Why a file is refused: its `kind`, and a sentence that does not repeat the file's path."""

    def __init__(self, kind: Kind, message: str) -> None:
        super().__init__(kind, message)  # so that it can be sent from one process to another
        self.kind = kind

    def __str__(self) -> str:
        return str(self.args[1])


class Entry(NamedTuple):
    """A tensor without its data. It can be sent to another process, and read there."""

    name: str
    dtype: str | None  # None if we lack its type
    type_id: int | str  # the format's own number or word for the type
    shape: Shape
    path: Path  # of the file that holds its data
    offset: int  # of its data, from the start of that file
    size: int  # of the dense stream, in bytes. For a type that we lack, it may be 0.
    # Reads the dense stream, where the file holds the elements in another form.
    decode: Callable[[BinaryIO], bytes] | None = None


class Header(NamedTuple):
    format: str
    tensors: dict[str, Entry]  # in the order in which the file lists them
    metadata: dict[str, Any]


def require_shape(name: str, shape: Shape) -> None:
    if len(shape) > MAX_RANK:
        raise FileError("limit", f"tensor {name!r:.80} has over {MAX_RANK} dimensions")
    if any(dimension > MAX_DIMENSION for dimension in shape):
        raise FileError("malformed", f"tensor {name!r:.80} has a negative or huge dimension")


def size_of(name: str, dtype: str | None, shape: Shape) -> int:
    """The bytes that a tensor's dtype and shape call for, or 0 if we lack its type."""
    require_shape(name, shape)
    if dtype is None:
        return 0
    try:
        return tensor_nbytes(dtype, shape or (1,))
    except ValueError as error:
        raise FileError("wrong-size", f"tensor {name!r:.80} is {dtype}, and {error}") from None


def require_size(name: str, dtype: str, shape: Shape, size: int) -> None:
    needed = size_of(name, dtype, shape)
    if size != needed:
        raise FileError(
            "wrong-size",
            f"tensor {name!r:.80} has {size:,} bytes, but {dtype} {list(shape)} takes {needed:,}",
        )


def require_apart(entries: Iterable[Entry]) -> None:
    ranges = sorted((entry.offset, entry.size, entry.name) for entry in entries if entry.size)
    for (offset, size, name), (next_offset, _, next_name) in pairwise(ranges):
        if offset + size > next_offset:
            raise FileError("overlap", f"tensors {name!r:.80} and {next_name!r:.80} overlap")


def without_repeats(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    table = {}
    for name, value in pairs:
        if name in table:
            raise FileError("malformed", f"its header has the name {name!r:.80} twice")
        table[name] = value
    return table


def type_id_of(types: Mapping[Any, str], dtype: str) -> Any:
    """A format's own number or word for a dtype."""
    for type_id, name in types.items():
        if name == dtype:
            return type_id
    raise ValueError(f"this format has no type for {dtype}")


def padding(size: int, alignment: int) -> int:
    """The bytes from `size` to the next multiple of the alignment."""
    return -size % alignment
