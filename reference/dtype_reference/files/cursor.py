"""Read a header that may lie. No claim in it is acted on until the file is seen to be that long.

A header's bytes and the values made from them are both counted, which bounds time and memory.
"""

from pathlib import Path
from typing import BinaryIO

from dtype_reference.files.header import FileError

# A vocabulary of 262,144 tokens with its merges is about 15 MB, in 800,000 strings.
MAX_HEADER_BYTES = 50_000_000
MAX_VALUES = 2_000_000
MAX_TENSORS = 200_000
_LFS_POINTER = b"version https://git-lfs."


class Cursor:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path = path
        self.size = path.stat().st_size
        self.position = 0
        self._file = file
        self._bytes = 0
        self._values = 0

    def read(self, size: int) -> bytes:
        self.require(size)
        self._bytes += size
        if self._bytes > MAX_HEADER_BYTES:
            raise FileError("limit", f"its header has over {MAX_HEADER_BYTES:,} bytes")
        self.position += size
        return self._file.read(size)

    def unsigned(self, size: int) -> int:
        return int.from_bytes(self.read(size), "little")

    def seek(self, position: int) -> None:
        self.position = self._file.seek(position)

    def require(self, size: int) -> None:
        """The file must go on for this many bytes."""
        require_length(self.size, self.position + size)

    def count_values(self, count: int) -> None:
        self._values += count
        if self._values > MAX_VALUES:
            raise FileError("limit", f"its header has over {MAX_VALUES:,} values")


def first_bytes(path: Path, what: str) -> bytes:
    """Enough of a file to tell its format. `what` names the file in an error."""
    if not path.is_file():
        raise FileError("missing", f"{what} is missing")
    with path.open("rb") as file:
        start = file.read(len(_LFS_POINTER))
    if start == _LFS_POINTER:
        raise FileError("lfs-pointer", f"{what} is a Git LFS pointer: `git lfs pull` fetches it")
    return start


def require_length(size: int, needed: int) -> None:
    if size < needed:
        raise FileError(
            "truncated", f"it is cut short: it has {size:,} bytes, and needs at least {needed:,}"
        )


def require_few_tensors(count: int) -> None:
    if count > MAX_TENSORS:
        raise FileError("limit", f"it has over {MAX_TENSORS:,} tensors")


def read_exactly(file: BinaryIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    data = file.read(size)
    if len(data) < size:
        raise FileError("truncated", "it has become shorter since its header was read")
    return data
