"""The child process for mutants: each hello picks a patched copy of the reference."""

import builtins
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, ModuleType, SimpleNamespace

import dtype_conformance
import dtype_reference
from dtype_conformance.targets.worker import Message
from dtype_conformance.targets.worker.adapter import Adapter
from dtype_conformance.targets.worker.serve import Server
from dtype_spec.errors import NoVerdictError
from dtype_spec.operations import AREA_OF

_FOLDERS = {
    package.__name__: Path(package.__path__[0]) for package in (dtype_reference, dtype_conformance)
}


def patched_reference(sources: Mapping[str, str]) -> object:
    """The reference's adapter, over a copy of the reference with these texts for its files."""
    copy = _Copy(sources)
    modules = {
        op: copy.module(f"dtype_conformance.areas.{a}.reference") for op, a in AREA_OF.items()
    }
    functions = {op: getattr(module, op) for op, module in modules.items()}
    return SimpleNamespace(__name__="dtype_conformance.adapters.reference", **functions)


class _Copy:
    """Modules that import one another and stay out of `sys.modules`, so copies can coexist.

    It takes a few milliseconds to make, since only a changed file is compiled again.
    """

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._sources = {_FOLDERS["dtype_reference"] / file: text for file, text in sources.items()}
        self._modules: dict[str, ModuleType] = {}
        self._builtins = vars(builtins) | {"__import__": self._import}

    def module(self, name: str) -> ModuleType:
        if name not in self._modules:
            file = _file(name)
            if file is None:
                raise ImportError(f"there is no module {name}")
            self._modules[name] = module = ModuleType(name)
            vars(module)["__builtins__"] = self._builtins
            source = self._sources[file] if file in self._sources else _text(file)
            exec(_compiled(source, file), vars(module))
        return self._modules[name]

    def _import(
        self,
        name: str,
        globals_: Mapping[str, object] | None = None,
        locals_: Mapping[str, object] | None = None,
        names: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if not name.startswith("dtype_reference"):
            return __import__(name, globals_, locals_, names or (), level)
        module = self.module(name)
        for child in names or ():
            if not hasattr(module, child) and _file(f"{name}.{child}"):
                setattr(module, child, self.module(f"{name}.{child}"))
        return module


@cache
def _file(module: str) -> Path | None:
    package, *parts = module.split(".")
    location = _FOLDERS[package].joinpath(*parts)
    file = location / "__init__.py" if location.is_dir() else location.with_suffix(".py")
    return file if file.is_file() else None


@cache
def _text(file: Path) -> str:
    return file.read_text("utf-8")


@lru_cache(maxsize=128)
def _compiled(source: str, file: Path) -> CodeType:
    return compile(source, file, "exec")


@lru_cache(maxsize=512)
def _adapter(sources: tuple[tuple[str, str], ...]) -> Adapter:
    """A diagnosis comes back to the same mutants many times."""
    try:
        return Adapter(patched_reference(dict(sources)))
    except Exception as error:
        raise NoVerdictError(f"{type(error).__name__}: {error}") from None


def _load(hello: Message) -> Adapter:
    return _adapter(tuple(hello["sources"].items()))


def main(kind: str, source: str) -> None:
    Server(_load).serve()
