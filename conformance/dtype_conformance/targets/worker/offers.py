"""Which of a module's names are its operations, and which only look as if they were meant to be."""

import contextlib
import functools
import importlib.util
import inspect
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, NamedTuple

import dtype_reference
from dtype_spec.operations import AREA_OF, AREAS, LATER_AREAS, OPERATIONS

_SETTINGS = ("LIBRARY", "PROFILE", "TIMEOUT")
_BUILTIN_ADAPTERS = "dtype_conformance.adapters."
_OUR_PACKAGES = "dtype_reference", "dtype_spec", "dtype_conformance"
_REFERENCE = ("dtype_reference", "dtype_conformance.areas.")


class Harness(NamedTuple):
    """Carries out an area's operations with other functions of an adapter."""

    functions: tuple[str, ...]  # the names of those
    operations: Callable[[object], dict[str, Callable[..., object]]]  # that an adapter allows
    slips: Callable[[object], list[str]]


@functools.cache
def harnesses() -> list[Harness]:
    modules = (f"dtype_conformance.areas.{area}.harness" for area in AREAS)
    return [importlib.import_module(m).HARNESS for m in modules if importlib.util.find_spec(m)]


def offers(module: object, name: str) -> bool:
    """`from typing import cast` offers no operation, and nor does an import of our own code."""
    value = getattr(module, name, None)
    if not callable(value) or _is_borrowed(module, value) or _is_a_helper(name, value):
        return False
    return isinstance(value, functools.partial) or name not in OPERATIONS or _is_own(value)


def imported_from(module: object, function: object) -> str:
    """The module that defines a function, if a user's adapter only imports it."""
    is_function = inspect.isroutine(function) or inspect.isclass(function)
    if not is_function or not isinstance(module, ModuleType) or is_built_in(module):
        return ""
    home = getattr(function, "__module__", None) or ""
    return "" if home == module.__name__ else home


def listed_dtypes(module: object) -> list[str]:
    """The names in `DTYPES`. An older adapter may use that name for a table of its own."""
    listed = getattr(module, "DTYPES", ())
    is_list = isinstance(listed, list | tuple | set | frozenset)
    return sorted(str(name) for name in listed if isinstance(name, str)) if is_list else []


def is_built_in(module: object) -> bool:
    return str(getattr(module, "__name__", "")).startswith(_BUILTIN_ADAPTERS)


@contextlib.contextmanager
def calls_of_the_reference() -> Iterator[list[str]]:
    """The names of the reference's functions that other code than ours calls in this block."""
    names: list[str] = []

    def on_event(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and _package(frame) == "dtype_reference":
            is_from_outside = _package(frame.f_back) not in _OUR_PACKAGES
            if is_from_outside and frame.f_code.co_name in dtype_reference.__all__:
                names.append(frame.f_code.co_name)

    if sys.getprofile():  # the caller's own profiler could not be put back
        yield names
        return
    sys.setprofile(on_event)
    try:
        yield names
    finally:
        sys.setprofile(None)


def _package(frame: FrameType | None) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0] if frame else ""


def knows_only_builtin_dtypes(module: object) -> bool:
    """A user's name for a format may mean something else to one of our adapters' libraries."""
    return is_built_in(module) and not getattr(module, "TAKES_DEFINED_DTYPES", False)


def slips(module: object) -> Iterator[str]:
    """A sentence on each name that will never be used, although it seems meant to be."""
    known = [*OPERATIONS, *(name for harness in harnesses() for name in harness.functions)]
    missing = [name for name in known if not offers(module, name)]
    unset = [name for name in _SETTINGS if not hasattr(module, name)]
    for name in dir(module):
        value = getattr(module, name, None)
        if name in missing and _is_borrowed(module, value):
            yield f"`{name}` is dtypeproof's own function, so it is not checked"
        elif name in missing and _home(value).startswith("numpy"):
            yield f"`{name}` is NumPy's own function, so it is not checked"
        elif name in missing and _is_own(value) and _is_a_helper(name, value):
            arguments = ", ".join(field.name for field in OPERATIONS[name].arguments)
            yield f"`{name}` is not checked, as the operation of that name takes ({arguments})"
        elif name in known or name in _SETTINGS or name.startswith("_"):
            continue
        elif _is_own(value) and (meant := nearest(name, missing)):
            yield f"`{name}` is not an operation, so it is never called. Did you mean `{meant}`?"
        elif isinstance(value, str | int | float) and (meant := nearest(name, unset)):
            yield f"`{name}` is not a setting, so it is ignored. Did you mean `{meant}`?"
    for harness in harnesses():
        yield from harness.slips(module)


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that this one differs from only by a slip or by its capitals."""
    by_lower_case = {other.lower(): other for other in known}
    close = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.8)
    return by_lower_case[close[0]] if close else None


def _is_a_helper(name: str, function: Any) -> bool:
    """Whether it has a later operation's name, but none of its arguments in the right place."""
    if AREA_OF.get(name) not in LATER_AREAS:
        return False
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # a compiled function may have no signature
        return False
    if any(own.kind is own.VAR_POSITIONAL for own in parameters):
        return False
    pairs = zip(parameters, OPERATIONS[name].arguments, strict=False)
    return all(own.name != field.name for own, field in pairs)


def _is_borrowed(module: object, function: object) -> bool:
    """Whether the function is ours, and so would earn this module a pass that is not its own."""
    adapter = getattr(module, "__name__", "")
    if adapter == f"{_BUILTIN_ADAPTERS}reference":
        return False
    if adapter.startswith(_BUILTIN_ADAPTERS):
        return _home(function).startswith(_REFERENCE)
    return _home(function).startswith((*_REFERENCE, _BUILTIN_ADAPTERS))


def _home(function: object) -> str:
    """The name of the module that defines a function."""
    while isinstance(function, functools.partial):
        function = function.func
    return str(getattr(function, "__module__", ""))


def _is_own(function: object) -> bool:
    """Whether it is neither NumPy's nor Python's. A user's own `wave.py` is not Python's."""
    package = _home(function).partition(".")[0]
    file = getattr(sys.modules.get(package), "__file__", None) or os.__file__
    is_beside_os = Path(file).is_relative_to(Path(os.__file__).parent)
    is_standard = package in sys.stdlib_module_names and is_beside_os
    return callable(function) and package != "numpy" and not is_standard
