"""The reference's loader and saver. Asked for the right answer, it gets a `File` and no path."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dtype_reference.files import parts, reading, writing
from dtype_reference.files.header import Tensor, Tensors
from dtype_spec.disk import put, temporary_file, temporary_folder
from dtype_spec.read_back import read_back
from dtype_spec.tensor_files import File, Saved


def load_tensor(
    format: str, path: str | File, name: str, first_row: int = 0, row_count: int = 0
) -> Tensor:
    with _on_disk(path, format) as place:
        entry = reading.read_header(place, format).tensors.get(name)
        if entry is None:
            raise ValueError(f"the file has no tensor {name!r}")
        if row_count:
            return parts.read_rows(entry, first_row, row_count)
        return str(entry.dtype), entry.shape, reading.read_tensor(entry)


def save_tensors(
    format: str, path: str | File, tensors: Tensors, view: str = "whole"
) -> Saved | None:
    if view != "whole":
        tensors = {name: parts.view_of(tensor, view) for name, tensor in tensors.items()}
    with _on_disk(path, format) as place:
        writing.write_tensors(place, format, tensors)
        return read_back(format, place) if isinstance(path, File) else None


@contextmanager
def _on_disk(path: str | File, format: str) -> Iterator[Path]:
    if not isinstance(path, File):
        yield Path(path)
    elif format == "onnx" or path.pieces is None:  # only ONNX looks at the files beside its own
        with temporary_folder() as folder:
            yield put(path, format, folder)
    else:
        with temporary_file(path.pieces) as place:
            yield place
