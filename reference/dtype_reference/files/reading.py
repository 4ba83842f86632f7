"""Read a file's header without its data, and then any part of any tensor."""

import re
from pathlib import Path

from dtype_reference.files import gguf, npy, onnx, safetensors
from dtype_reference.files.cursor import Cursor, first_bytes, read_exactly
from dtype_reference.files.header import Entry, FileError, Header
from dtype_reference.storage.sizes import natural

# Each format's signature and reader. The surest signatures come first.
FORMATS = {
    "gguf": (gguf.SIGNATURE, gguf.read),
    "npy": (npy.SIGNATURE, npy.read),
    "safetensors": (safetensors.SIGNATURE, safetensors.read),
    "onnx": (onnx.SIGNATURE, onnx.read),
}
# No file of these formats is shorter, but for an ONNX model that holds nothing.
_SHORTEST = 10


def read_header(path: str | Path, format: str | None = None) -> Header:
    """List a file's tensors and metadata. Without a `format`, its first bytes tell it.

    Raises `FileError` unless the header is sound and the file is long enough for every tensor.
    """
    if format is not None and format not in FORMATS:
        raise ValueError(f"the format must be one of {', '.join(FORMATS)}")
    path = Path(path).absolute()
    _, read = FORMATS[_format_of(first_bytes(path, "the file"), format)]
    with path.open("rb") as file:
        return read(Cursor(path, file))


def _format_of(start: bytes, format: str | None) -> str:
    if len(start) < _SHORTEST:
        raise FileError("truncated", f"it is cut short: it has {len(start)} bytes")
    if format == "onnx":  # whose fields may come in any order
        return format
    for name in [format] if format else FORMATS:
        signature, _ = FORMATS[name]
        if re.match(signature, start):
            return name
    raise FileError("wrong-format", f"it is not a file of {format or ', '.join(FORMATS)}")


def read_tensor(entry: Entry, start: int = 0, stop: int | None = None) -> bytes:
    """Bytes `start` to `stop` of a tensor's dense row-major stream, or of its ggml blocks.

    Only those bytes are read, unless the entry has a `decode`, which reads the whole tensor.
    """
    if entry.dtype is None:
        raise FileError(
            "unsupported", f"tensor {entry.name!r:.80} has the unknown type {entry.type_id!r:.80}"
        )
    stop = entry.size if stop is None else stop
    if not natural(start) <= natural(stop) <= entry.size:
        raise ValueError(f"bytes {start} to {stop} are not within a tensor of {entry.size} bytes")
    if start == stop and not entry.decode:  # an empty tensor's offset may lie anywhere
        return b""
    with entry.path.open("rb") as file:
        if entry.decode:
            return entry.decode(file)[start:stop]
        return read_exactly(file, entry.offset + natural(start), natural(stop - start))
