"""The dtypes that a spec defines. Each process that meets one is sent its definition.

Dtypes go by name, and two specs may give one name different meanings. So a name means what the
`Definitions` in use say, and those are chosen for each thread and each `contextvars.Context`.
"""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, cast

from dtype_reference.definitions import block_dtype, float_dtype
from dtype_reference.dtypes import BUILT_IN, DEFINED, IN_SCOPE, DType

# The keys of each dtype's table, by its name.
Tables = dict[str, dict[str, Any]]
_Function = TypeVar("_Function", bound=Callable[..., Any])


class Definitions:
    def __init__(self, dtypes: dict[str, DType] | None = None) -> None:
        self.tables: Tables = {}
        self.results: dict[object, Any] = {}  # of `cache_by_dtype`
        self._dtypes = {} if dtypes is None else dtypes

    def use(self) -> None:
        """From here on, in this context, a name means what these definitions say."""
        _IN_USE.set(self)
        IN_SCOPE.set(ChainMap(self._dtypes, DEFINED))

    def add(self, name: str, keys: dict[str, Any]) -> None:
        dtype = block_dtype(name, **keys) if "element" in keys else float_dtype(name, **keys)
        if self._dtypes.get(name, dtype) != dtype:
            self.results.clear()
        self._dtypes[name], self.tables[name] = dtype, keys


# A child process serves one spec, and its adapter may look a name up from any thread.
_IN_USE = ContextVar("definitions", default=Definitions(DEFINED))  # noqa: B039


def define(tables: Mapping[str, dict[str, Any]]) -> None:
    """Add to the definitions in use. Raises `ValueError`, which names the key that is wrong."""
    for name, keys in tables.items():
        _IN_USE.get().add(name, keys)


def defined_tables() -> Tables:
    return _IN_USE.get().tables


def is_dtype(name: str) -> bool:
    return name in BUILT_IN or name in IN_SCOPE.get()


def dtype_names() -> list[str]:
    return [*BUILT_IN, *IN_SCOPE.get()]


def definitions_of(names: Iterable[str]) -> Tables:
    """The definitions behind these dtypes. A block format's comes after those of its parts."""
    found: Tables = {}
    for name in names:
        if keys := defined_tables().get(name):
            found |= definitions_of([keys.get("element", ""), keys.get("scale", "")])
            found[name] = keys
    return found


def cache_by_dtype(function: _Function) -> _Function:
    """As `functools.cache`, but a result belongs to the definitions in use, and can be let go."""

    @wraps(function)
    def cached(*args: Any) -> Any:
        results, key = _IN_USE.get().results, (function, args)
        if (result := results.get(key)) is None:
            result = results[key] = function(*args)
        return result

    return cast(_Function, cached)
