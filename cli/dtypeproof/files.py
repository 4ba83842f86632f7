"""Write a file whole or not at all."""

import fcntl
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from dtype_spec.errors import NoVerdictError


def write_text(path: Path, text: str) -> None:
    """Replace a file, keeping its mode, or add to a stream. A failure leaves a file as it was."""
    content = _utf8(text)
    try:
        if is_stream(path):
            # Opened by name, a log that stdout is sent to would be written over from its start.
            held = _descriptor(path)
            with path.open("wb") if held is None else os.fdopen(os.dup(held), "wb") as stream:
                stream.write(content)
        else:
            _replace(path.resolve(), content)
    except OSError as error:
        raise NoVerdictError(f"cannot write {path}: {error.strerror}") from None


def json_text(value: object) -> str:
    encoded = msgspec.json.encode(_encodable(msgspec.to_builtins(value)))
    return msgspec.json.format(encoded, indent=1).decode() + "\n"


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a device, or an open descriptor such as /dev/stdout."""
    return path.exists() and (not path.is_file() or _descriptor(path) is not None)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other runs waiting while this one reads, changes and writes a file."""
    with ExitStack() as stack:
        try:
            # The file itself is about to be replaced, and a lock file would be left behind.
            folder = os.open(path.resolve().parent, os.O_RDONLY)
            stack.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX)
        except OSError as error:
            raise NoVerdictError(f"cannot lock {path}: {error.strerror}") from None
        yield


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".dtypeproof-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            file.write(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _descriptor(path: Path) -> int | None:
    """The descriptor of ours that an existing path names: 1 for /dev/stdout."""
    if path.parent.resolve() == Path("/dev/fd").resolve():
        return int(path.name)
    return _descriptor(path.parent / path.readlink()) if path.is_symlink() else None


def _utf8(text: str) -> bytes:
    """The stray bytes of a file name that is not UTF-8 are spelled out."""
    return text.encode(errors="backslashreplace")


def _encodable(value: object) -> object:
    if isinstance(value, str):
        return _utf8(value).decode()
    if isinstance(value, dict):
        return {_encodable(key): _encodable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encodable(item) for item in value]
    return value
