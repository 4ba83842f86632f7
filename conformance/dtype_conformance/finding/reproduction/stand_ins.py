"""A built-in adapter, loaded with a stand-in for each name that it imports from its library.

The library may be installed only under `--python`, so this process never imports it. NumPy and the
standard library get stand-ins too, and so nothing that an adapter does here has any effect.
"""

import __future__

import ast
import builtins
import contextlib
import importlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from dtype_conformance import adapters

_REALLY_IMPORTED = "dtype_reference", "dtype_spec", "functools"
# These would reach outside this process, make a buffer, or give a wrong answer about a stand-in.
_WITHHELD = "__import__", "open", "print", "bytearray", "callable", "hasattr", "isinstance", "type"
_BUILTINS = {name: value for name, value in vars(builtins).items() if name not in _WITHHELD}


@dataclass(frozen=True, eq=False)
class StandIn:
    """A name such as `torch.float32`. It has every attribute, and any other use of it raises."""

    written_as: str
    import_words: tuple[str, str]  # such as ("from onnx import", "helper")

    def __getattr__(self, name: str) -> "StandIn":
        return StandIn(f"{self.written_as}.{name}", self.import_words)

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError(f"only the library knows {self.written_as}")

    __bool__ = __eq__ = __repr__ = _refuse


def adapter_with_stand_ins(name: str) -> ModuleType:
    return adapters.load(name, with_stand_ins)


@cache
def with_stand_ins(name: str) -> ModuleType:
    """A module under `adapters/`, less its decorators and the statements that call the library."""
    path, module = _source_file(name), ModuleType(name)
    vars(module)["__builtins__"] = _BUILTINS
    for statement in ast.parse(path.read_bytes()).body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            vars(module).update(imported(statement))
            continue
        if isinstance(statement, ast.FunctionDef):
            statement.decorator_list = []
        code = compile(
            ast.Module([statement], []), path, "exec", __future__.annotations.compiler_flag
        )
        with contextlib.suppress(Exception):
            exec(code, vars(module))
    return module


def imported(statement: ast.Import | ast.ImportFrom) -> dict[str, Any]:
    """What an import binds, by name."""
    source = getattr(statement, "module", "")
    names: dict[str, Any] = {}
    for alias in statement.names:
        name = alias.asname or alias.name.partition(".")[0]
        if source.startswith(adapters.__name__):
            if _source_file(f"{source}.{alias.name}").exists():
                names[name] = with_stand_ins(f"{source}.{alias.name}")
            elif hasattr(with_stand_ins(source), alias.name):
                names[name] = getattr(with_stand_ins(source), alias.name)
        elif source.startswith(_REALLY_IMPORTED):
            names[name] = getattr(importlib.import_module(source), alias.name)
        elif source:
            names[name] = StandIn(name, (f"from {source} import", ast.unparse(alias)))
        else:
            names[name] = StandIn(name, ("import", ast.unparse(alias)))
    return names


def _source_file(module: str) -> Path:
    """`importlib` would import the module's package, and with it the library."""
    path = Path(adapters.__file__).parent.joinpath(*module.split(".")[2:])
    return path / "__init__.py" if (path / "__init__.py").exists() else path.with_suffix(".py")
