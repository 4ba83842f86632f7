"""What the reference finds in a file that a saver wrote."""

from pathlib import Path

from dtype_reference.files import Entry, FileError, gguf, read_header, read_tensor
from dtype_reference.files.cursor import Cursor
from dtype_reference.files.header import Tensor
from dtype_spec.tensor_files import Saved

# NumPy's documentation says 64. NEP 1, which defined the format, says 16.
_NPY_ALIGNMENT = 16


def read_back(format: str, path: Path) -> Saved:
    try:
        entries = read_header(path, format).tensors
        tensors = tuple((name, _tensor(entries[name])) for name in sorted(entries))
    except FileError as error:
        return Saved(damage=f"{error.kind}: {error}")
    except OSError as error:
        return Saved(damage=f"missing: {error.strerror}")
    if format == "npy":
        return Saved(tensors, flaw=_flaw_of_npy(entries[""]))
    if format == "gguf":
        return Saved(tensors, flaw=_flaw_of_gguf(path, list(entries.values())))
    return Saved(tensors)


def _tensor(entry: Entry) -> Tensor:
    if entry.dtype is None:
        return f"type {entry.type_id}", entry.shape, b""
    return entry.dtype, entry.shape, read_tensor(entry)


def _flaw_of_npy(entry: Entry) -> str:
    if entry.offset % _NPY_ALIGNMENT:
        return f"its data starts at byte {entry.offset}, which is no multiple of {_NPY_ALIGNMENT}"
    if entry.path.read_bytes()[entry.offset - 1] != ord("\n"):
        return "its header does not end with a newline"
    return ""


def _flaw_of_gguf(path: Path, entries: list[Entry]) -> str:
    for entry in entries:
        if len(entry.name.encode()) > gguf.MAX_NAME_BYTES:
            return f"it has a name of over {gguf.MAX_NAME_BYTES} bytes"
    if not all(entry.dtype for entry in entries):  # whose end is not known
        return ""
    with path.open("rb") as file:
        cursor = Cursor(path, file)
        gguf.read(cursor)
    content, end = path.read_bytes(), cursor.position
    for offset, size in [
        *sorted((entry.offset, entry.size) for entry in entries),
        (cursor.size, 0),
    ]:
        if any(content[end:offset]):
            return f"its padding from byte {end} on is not zero"
        end = max(end, offset + size)
    return ""
