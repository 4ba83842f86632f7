"""The child process for mutants: each hello loads a fresh, patched copy of the reference."""

import importlib
import sys
from collections.abc import Sequence
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

import dtype_reference
from dtype_conformance.worker.adapter import Adapter
from dtype_conformance.worker.serve import Message, serve
from dtype_spec.errors import NoVerdictError

_ROOT = Path(dtype_reference.__path__[0])
_ADAPTER = "dtype_conformance.adapters.reference"


class _PatchedLoader(SourceFileLoader):
    source: str

    def get_code(self, fullname: str) -> CodeType:
        return _compiled(self.source, self.path)


class _PatchedFinder:
    """Serves the reference's modules from memory, so that no bytecode of a mutant is cached."""

    def __init__(self) -> None:
        self.sources: dict[str, str] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, *parts = name.split(".")
        if package != "dtype_reference":
            return None
        location = _ROOT.joinpath(*parts)
        file = location / "__init__.py" if location.is_dir() else location.with_suffix(".py")
        if not file.is_file():
            return None
        loader = _PatchedLoader(name, str(file))
        loader.source = self.sources.get(
            file.relative_to(_ROOT).as_posix(), file.read_text("utf-8")
        )
        return spec_from_file_location(name, file, loader=loader)


@cache
def _compiled(source: str, path: str) -> CodeType:
    return compile(source, path, "exec")


def main() -> None:
    finder = _PatchedFinder()
    sys.meta_path.insert(0, finder)

    def load(hello: Message) -> Adapter:
        finder.sources = hello["sources"]
        for name in list(sys.modules):
            if name.startswith(("dtype_reference", _ADAPTER)):
                del sys.modules[name]
        try:
            return Adapter(importlib.import_module(_ADAPTER))
        except Exception as error:
            raise NoVerdictError(f"{type(error).__name__}: {error}") from None

    serve(load)
