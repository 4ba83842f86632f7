"""Load what a target names into an `Adapter`."""

import shlex
import sys
import traceback
from pathlib import Path
from types import ModuleType

from dtype_conformance.adapters import BUILTIN, load
from dtype_conformance.targets.worker.adapter import Adapter
from dtype_conformance.targets.worker.importable.dtypeproof_adapter import load_file
from dtype_spec.errors import NoVerdictError


def load_adapter(kind: str, source: str) -> Adapter:
    """`kind` is "builtin", "file" or "library", and `source` is the name or the path."""
    try:
        if kind == "library":
            from dtype_conformance.targets.worker.library import load_library

            return Adapter(load_library(Path(source)))
        return Adapter(_builtin(source) if kind == "builtin" else load_file(Path(source)))
    except NoVerdictError:
        raise
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == source]
        where = f"line {frames[-1].lineno}: " if frames else ""
        raise NoVerdictError(f"{where}{type(error).__name__}: {error}") from None


def _builtin(name: str) -> ModuleType:
    try:
        return load(name)
    except ModuleNotFoundError as error:
        command = shlex.join([sys.executable, "-m", "pip", "install", *BUILTIN[name].split()])
        raise NoVerdictError(f"{error.name} is not installed. Run: {command}") from None
