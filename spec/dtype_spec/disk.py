"""Put a call's file on the disk for the length of the call.

This is done by the process that asks, so a crash or a kill of the implementation leaves nothing
behind. If that process is itself killed, a watchdog removes its folders.
"""

import os
import re
import secrets
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from dtype_spec.calls import Answer, Call
from dtype_spec.operations import OPERATIONS
from dtype_spec.read_back import read_back
from dtype_spec.tensor_files import PATH, SAVED, File, Pieces, length_of

# A longer run of zeros is left as a hole, or the file is not made at all.
_MOST_WRITTEN_ZEROS = 2**24
# What a library, the C library or the kernel says when memory runs out.
_OUT_OF_MEMORY = re.compile("MemoryError|bad_alloc|allocate memory|SIGKILL")
WITH_FILES = {
    name for name, op in OPERATIONS.items() if any(field.type is PATH for field in op.arguments)
}


def ask_with_files(
    ask: Callable[[Sequence[Call]], Iterable[Answer]], calls: Sequence[Call]
) -> Iterable[Answer]:
    """As `ask(calls)`, where some calls may have a `File`."""
    if not any(call.op in WITH_FILES for call in calls):
        return ask(calls)
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(temporary_folder())
            placed = _placed(calls, folder)
        except OSError as error:
            reason = f"its file could not be made: {error.strerror}"
            return [Answer("unsupported", {}, reason)] * len(calls)
        answers = list(ask(placed))
        settled = [_settled(call, answer) for call, answer in zip(placed, answers, strict=False)]
    return [_excused(call, answer) for call, answer in zip(calls, settled, strict=False)]


def is_saving(call: Call) -> bool:
    return OPERATIONS[call.op].results[0].type is SAVED


def file_name(format: str) -> str:
    return f"model.{format}"


def contents(file: File, format: str) -> dict[str, Pieces]:
    """Each file that there is before the call, by its path from their folder."""
    own = {} if file.pieces is None else {file_name(format): file.pieces}
    return {**file.beside, **own}


def put(file: File, format: str, folder: Path) -> Path:
    """Write it and the files beside it into a folder that exists, and give its path."""
    for name, pieces in contents(file, format).items():
        if "/" in name:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if _has_a_hole(pieces):
            _require_holes(folder)
        _write(pieces, folder / name)
    return folder / file_name(format)


def _has_a_hole(pieces: Pieces) -> bool:
    return any(isinstance(piece, int) and piece > _MOST_WRITTEN_ZEROS for piece in pieces)


def _write(pieces: Pieces, path: Path) -> None:
    with path.open("xb") as file:
        for piece in pieces:
            if isinstance(piece, int):
                file.seek(piece, os.SEEK_CUR)
            else:
                file.write(piece)
        if pieces and isinstance(pieces[-1], int):
            file.truncate(length_of(pieces))


def _require_holes(folder: Path) -> None:
    with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
        probe.seek(_MOST_WRITTEN_ZEROS)
        probe.write(b"\1")
        stored = 512 * os.fstat(probe.fileno()).st_blocks
    if stored > _MOST_WRITTEN_ZEROS // 2:
        raise OSError(0, "it has gigabytes of zeros, and this disk keeps no sparse files")


def _placed(calls: Sequence[Call], folder: Path) -> list[Call]:
    """The calls with real paths. Those that load from one file share it."""
    paths: dict[object, Path] = {}
    placed = []
    for index, call in enumerate(calls):
        if call.op in WITH_FILES:
            file, format = call.args["path"], call.args["format"]
            if not isinstance(file, File):
                raise OSError(0, "`path` must be a table of the file's contents")
            key = index if is_saving(call) else (id(file), format)
            if key not in paths:
                # A folder costs more than all else that a small call does.
                own = folder / str(index) if paths else folder
                own.mkdir(exist_ok=True)
                paths[key] = put(file, format, own)
            # A function in this process may change a dict that it is given.
            copies = {name: dict(arg) for name, arg in call.args.items() if isinstance(arg, dict)}
            call = Call(call.op, call.args | copies | {"path": str(paths[key])})
        placed.append(call)
    return placed


def _settled(call: Call, answer: Answer) -> Answer:
    """The answer with what was saved, and without the folder's name, which differs in each run."""
    if call.op not in WITH_FILES:
        return answer
    path = Path(call.args["path"])
    message = answer.message.replace(f"{path.parent}/", "")
    if answer.status == "error" and message.startswith("raised "):
        # Each library refuses a file with exceptions of its own, and few are a ValueError.
        return Answer("refused", {}, message.removeprefix("raised "))
    if answer.status == "result" and is_saving(call):
        [field] = OPERATIONS[call.op].results
        return Answer("result", {field.name: read_back(call.args["format"], path)}, message)
    return answer._replace(message=message)


def _excused(call: Call, answer: Answer) -> Answer:
    """To read a whole file is no fault, and whether a sparse one then fits is up to the machine."""
    if call.op in WITH_FILES and _OUT_OF_MEMORY.search(answer.message):
        files = contents(call.args["path"], call.args["format"])
        if any(map(_has_a_hole, files.values())):
            return Answer("unsupported", {}, "it ran out of memory on a file of gigabytes")
    return answer


@contextmanager
def temporary_folder() -> Iterator[Path]:
    parent = tempfile.gettempdir()
    prefix, _ = _watched(parent)
    with tempfile.TemporaryDirectory("", prefix, parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@contextmanager
def temporary_file(pieces: Pieces) -> Iterator[Path]:
    """For a file that needs no folder, which can cost thirty times as much to make and remove."""
    parent = Path(tempfile.gettempdir())
    prefix, _ = _watched(str(parent))
    path = parent / f"{prefix}{secrets.token_hex(8)}"
    if _has_a_hole(pieces):
        _require_holes(parent)
    try:
        _write(pieces, path)
        yield path
    finally:
        path.unlink(missing_ok=True)


@cache
def _watched(parent: str) -> tuple[str, subprocess.Popen[bytes]]:
    """How our folders' names begin, and a shell that removes them when this process has ended."""
    prefix = f"dtypeproof-{secrets.token_hex(8)}-"
    # The second try is for a file that a dying implementation made during the first.
    script = 'read line; rm -rf -- "$0"* || rm -rf -- "$0"*'
    watchdog = subprocess.Popen(
        ["/bin/sh", "-c", script, str(Path(parent, prefix))],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    return prefix, watchdog
