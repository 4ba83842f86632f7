"""The child process for mutants: each hello picks a patched copy of the reference."""

import builtins
import copy
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import dtype_conformance
import dtype_reference
from dtype_conformance.adapters import reference
from dtype_conformance.targets.worker import Message
from dtype_conformance.targets.worker.adapter import Adapter
from dtype_conformance.targets.worker.serve import Server
from dtype_spec.defined import definitions_of
from dtype_spec.errors import NoVerdictError
from dtype_spec.operations import AREA_OF

_FOLDERS = {
    package.__name__: Path(package.__path__[0]) for package in (dtype_reference, dtype_conformance)
}


def mutant_adapter(sources: Mapping[str, str]) -> Adapter:
    """The reference, with these texts for some of its files."""
    modules = _Modules(sources, _unpatched_modules())
    try:
        modules.get("dtype_reference")
        for file in sources:
            modules.get(".".join(["dtype_reference", *Path(file).with_suffix("").parts]))
    except Exception as error:
        raise NoVerdictError(f"{type(error).__name__}: {error}") from None
    # A patch leaves the operations and their options as they are, and finding those is slow.
    adapter = copy.copy(_unpatched_adapter())
    adapter.functions = {op: partial(_call, modules, op) for op in adapter.functions}
    return adapter


def _call(modules: "_Modules", op: str, *args: Any, **options: Any) -> Any:
    for name, keys in definitions_of(arg for arg in args if isinstance(arg, str)).items():
        own = modules.get("dtype_reference.definitions")
        define = own.define_block if "element" in keys else own.define_float
        define(name, **keys)
    area = modules.get(f"dtype_conformance.areas.{AREA_OF[op]}.reference")
    return getattr(area, op)(*args, **options)


class _Modules:
    """A copy of the reference that stays out of `sys.modules`, so that many can exist at once.

    It is quick to make, as it shares with `unpatched` each module that no patch bears on.
    """

    def __init__(self, sources: Mapping[str, str], unpatched: "_Modules | None" = None) -> None:
        self._sources = {_FOLDERS["dtype_reference"] / file: text for file, text in sources.items()}
        self._unpatched = unpatched
        self._modules: dict[str, ModuleType] = {}
        self._imports: dict[str, set[str]] = defaultdict(set)
        self._builtins = vars(builtins) | {"__import__": self._import}
        self.files_behind = cache(self._files_behind)

    def get(self, name: str) -> ModuleType:
        if name in self._modules:
            return self._modules[name]
        file = _file(name)
        if file is None:
            raise ImportError(f"there is no module {name}")
        # A package is never shared, since its attributes are this copy's modules.
        may_share = self._unpatched if file.name != "__init__.py" else None
        if may_share and may_share.files_behind(name).isdisjoint(self._sources):
            self._modules[name] = may_share.get(name)
        else:
            self._modules[name] = module = ModuleType(name)
            vars(module)["__builtins__"] = self._builtins
            source = self._sources[file] if file in self._sources else _text(file)
            exec(_compiled(source, file), vars(module))
        return self._modules[name]

    def _files_behind(self, name: str) -> set[Path | None]:
        """The files of a module and of all that it imports, directly or not."""
        self.get("dtype_reference")
        self.get(name)
        names, unvisited = {name}, [name]
        while unvisited:
            new = self._imports[unvisited.pop()] - names
            names |= new
            unvisited += new
        return set(map(_file, names))

    def _import(
        self, name: str, importer: Any, locals_: Any, names: Sequence[str] | None, level: int = 0
    ) -> ModuleType:
        if name.partition(".")[0] != "dtype_reference":
            return __import__(name, importer, locals_, names or (), level)
        module = self.get(name)
        children = [child for child in names or () if _file(f"{name}.{child}")]
        for child in children:
            setattr(module, child, self.get(f"{name}.{child}"))
        self._imports[importer["__name__"]] |= {name, *(f"{name}.{child}" for child in children)}
        return module


@cache
def _unpatched_modules() -> _Modules:
    return _Modules({})


@cache
def _unpatched_adapter() -> Adapter:
    return Adapter(reference)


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
def _kept_adapter(sources: tuple[tuple[str, str], ...]) -> Adapter:
    """A diagnosis comes back to the same mutants many times."""
    return mutant_adapter(dict(sources))


def _load(hello: Message) -> Adapter:
    return _kept_adapter(tuple(hello["sources"].items()))


def main(kind: str, source: str) -> None:
    server = Server(_load)
    mutant_adapter({})  # what all mutants share is made while the first is being chosen
    server.serve()
