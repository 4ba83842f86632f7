"""The dtypes that spec files define. Each process that meets one is sent its definition."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, TypeVar, cast

from dtype_reference import definitions
from dtype_reference.dtypes import DTYPES

Definitions = dict[str, dict[str, Any]]
_Function = TypeVar("_Function", bound=Callable[..., Any])

# The keys of each one's table, by its name.
DEFINED: Definitions = {}
_caches: list[Any] = []


def define(tables: Mapping[str, dict[str, Any]]) -> None:
    """Raises `ValueError`, which names the key, for a definition that cannot be right."""
    for name, keys in tables.items():
        before = DTYPES.get(name)
        define_in(definitions, name, keys)
        if before not in (None, DTYPES[name]):
            for function in _caches:
                function.cache_clear()
        DEFINED[name] = keys


def define_in(module: Any, name: str, keys: dict[str, Any]) -> None:
    """`module` is the reference's `definitions`, or a mutant's copy of it."""
    function = module.define_block if "element" in keys else module.define_float
    function(name, **keys)


def definitions_of(names: Iterable[str]) -> Definitions:
    """The definitions behind these dtypes. A block format's comes after those of its parts."""
    found: Definitions = {}
    for name in filter(DEFINED.__contains__, names):
        keys = DEFINED[name]
        found |= definitions_of([keys.get("element", ""), keys.get("scale", "")]) | {name: keys}
    return found


def cache_by_dtype(function: _Function) -> _Function:
    """As `functools.cache`, but emptied when a name gets a new meaning, as it may in a notebook."""
    _caches.append(cache(function))
    return cast(_Function, _caches[-1])
