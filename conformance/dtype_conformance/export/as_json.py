"""Vectors as JSON. The docstrings here are the descriptions in its schema."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from dtype_conformance.export import vectors
from dtype_conformance.planning.checks import Check
from dtype_reference.dtypes import lookup_any
from dtype_spec.calls import Refusal
from dtype_spec.defined import defined_tables, is_dtype
from dtype_spec.operations import OPERATIONS
from dtype_spec.profiles import Profile

_Natural = Annotated[int, Meta(ge=0)]


class Convention(Struct):
    """A choice that is left to the implementation, which must make it once for all calls.

    One that can be told the option is told the first choice, and is held to that.
    """

    option: str
    permitted: list[str]


class Outcome(Struct, omit_defaults=True):
    """The right result for an implementation whose `conventions` are those in `follows`.

    Each element of the result may come from any entry of `any_of`. Of a result with several
    parts, only the parts given here are judged.
    """

    any_of: Annotated[list[Any], Meta(min_length=1)]
    follows: dict[str, str] = {}


class Call(Struct, omit_defaults=True):
    """A call, with values written as in the process protocol.

    It passes if it meets one of `outcomes`, or is refused where `refusal` is not "never". It is
    unsupported if the implementation does not understand each option in `requires`. `bits` has
    the first and the end of the range of bits that is judged in a packed result.

    A `path` is a file's contents, as hex and runs of zeros, or else leads from this file's folder.
    """

    op: str
    args: dict[str, Any]
    refusal: Refusal
    outcomes: list[Outcome]
    requires: list[str] = []
    bits: dict[str, tuple[_Natural, _Natural]] = {}


class Vectors(Struct):
    """A check, which passes only if all its calls do."""

    id: str
    rule: str
    calls: Annotated[list[Call], Meta(min_length=1)]


class Rule(Struct):
    text: str
    source: str


class DType(Struct, omit_defaults=True):
    """Only the low `bits` of a code are judged. Any NaN is as good as another.

    With `nan` = [mask, least], in hex, a code is a NaN if `code & mask` is at least `least`.
    `definition` has the keys of a format that a spec file defines.
    """

    bits: int
    nan: tuple[str, str] | None = None
    definition: dict[str, Any] | None = None


class Export(Struct):
    """The vectors that `dtypeproof export` writes."""

    schema: Literal[1]
    profile: str
    dtypes: dict[str, DType]
    conventions: dict[str, Convention]
    rules: dict[str, Rule]
    checks: list[Vectors]


def schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | msgspec.json.schema(Export)


def as_json(checks: Iterable[Check], profile: Profile) -> Export:
    export = Export(1, profile.name, {"float32": _dtype("float32")}, {}, {}, [])
    size = 0
    for check in checks:
        calls = [_call(vector, export) for vector in vectors.vectors(check, profile)]
        export.rules[check.rule_id] = Rule(check.rule.text, check.rule.source)
        export.checks.append(Vectors(check.id, check.rule_id, calls))
        size += len(msgspec.json.encode(calls))
        vectors.require_within_limit(size)
    return export


def _call(vector: vectors.Vector, export: Export) -> Call:
    """The call. What it refers to is added to the export's tables."""
    op, args = vector.call
    operation = OPERATIONS[op]
    names = list(operation.dtypes(args))
    if vector.outcomes:  # a call that must be refused may name a dtype that has no codes
        names += [f.dtype(args) for f in (*operation.arguments, *operation.results) if f.of]
    export.dtypes |= {name: _dtype(name) for name in names if is_dtype(name)}
    outcomes = []
    for follows, results in vector.outcomes:
        export.conventions |= {_name(f): Convention(f.option, list(f.permitted)) for f in follows}
        any_of = [operation.dump_result(result, "wire") for result in results]
        outcomes.append(Outcome(any_of, {_name(f): choice for f, choice in follows.items()}))
    wire = operation.dump_args(args, "wire")
    return Call(op, wire, vector.refusal, outcomes, vector.requires, vector.bits)


def _name(freedom: vectors.Freedom) -> str:
    return f"{freedom.subject}: {' or '.join(freedom.permitted)}"


def _dtype(name: str) -> DType:
    nan = vectors.nan_pattern(name)
    return DType(
        lookup_any(name).bits, nan and (f"{nan[0]:x}", f"{nan[1]:x}"), defined_tables().get(name)
    )
