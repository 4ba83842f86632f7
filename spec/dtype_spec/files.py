"""Read a versioned TOML file that a user wrote: a spec file, a baseline or a list of mutants."""

from pathlib import Path
from typing import TypeVar

import msgspec
import tomli  # the standard library's parser, compiled

from dtype_spec.errors import NoVerdictError

MAX_FILE_BYTES = 16 * 2**20

_Shape = TypeVar("_Shape")


def read_toml(path: Path, shape: type[_Shape], version: int, assumed_version: int = 0) -> _Shape:
    """`version` is the newest that can be read. `shape` takes each earlier one too."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is over the limit of {MAX_FILE_BYTES // 2**20} MiB")
        raw = tomli.loads(path.read_text("utf-8-sig"))
        if raw.get("version", assumed_version) not in range(1, version + 1):
            raise ValueError(f"it must start with `version = {version}`")
        return msgspec.convert(raw, shape)
    except UnicodeDecodeError:
        raise NoVerdictError(f"{path}: save it as UTF-8, as TOML requires") from None
    except RecursionError:
        raise NoVerdictError(f"{path}: it is nested too deeply") from None
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise NoVerdictError(f"{path}: {error}") from None
