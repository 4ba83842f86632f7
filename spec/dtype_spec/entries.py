"""What the loader asks of any entry of a spec file, and how it blames one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from dtype_spec.calls import Operation, Values
from dtype_spec.defined import dtype_names, is_dtype
from dtype_spec.defined_grids import TEMPLATES
from dtype_spec.errors import NoVerdictError, unknown
from dtype_spec.model import Spec
from dtype_spec.operations import OPERATIONS

BUILTIN = Path(__file__).parent / "data"
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_./+-]*")


def is_builtin(spec: Spec, table: str, entry_id: str) -> bool:
    """The tests read every built-in entry, so a run need not. A user's own are read at once."""
    return is_builtin_file(spec.files[table, entry_id])


@cache
def is_builtin_file(path: Path) -> bool:
    return path.is_relative_to(BUILTIN) or path == TEMPLATES


@contextmanager
def entry(spec: Spec, table: str, entry_id: str) -> Iterator[None]:
    """Blame this entry of the spec for a `ValueError`."""
    try:
        yield
    except (ValueError, msgspec.ValidationError) as error:
        raise blamed(spec, table, entry_id, error) from None


def blamed(spec: Spec, table: str, entry_id: str, cause: object) -> NoVerdictError:
    return NoVerdictError(f"{spec.files[table, entry_id]}: {table} {entry_id!r}: {cause}")


def with_layout(spec: Spec, args: dict[str, Any]) -> dict[str, Any]:
    """The arguments, with what a layout's name stands for."""
    if "layout" not in args:
        return dict(args)
    require_known("layout", str(args["layout"]), spec.layouts)
    return args | {"layout": spec.layouts[str(args["layout"])]}


def require_dtypes(operation: Operation, args: Values) -> None:
    for name in operation.dtypes(args):
        if not is_dtype(name):
            raise ValueError(unknown("dtype", name, dtype_names()))


def operation_named(name: object) -> Operation:
    return OPERATIONS[listed_name("op", str(name), OPERATIONS)]


def listed_name(what: str, name: str, known: dict[str, Any]) -> str:
    """The name as it is listed. It may be written in capitals."""
    if name not in known and name.lower() in known:
        return name.lower()
    require_known(what, name, known)
    return name


def require_known(what: str, name: str, known: dict[str, Any]) -> None:
    if name not in known:
        raise ValueError(unknown(what, name, known))


def checked_id(entry_id: str) -> str:
    if not _ID.fullmatch(entry_id):
        raise ValueError(f"{entry_id!r} is not an id: use letters, digits and _ . / + -")
    return entry_id
