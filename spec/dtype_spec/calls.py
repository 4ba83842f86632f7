"""An operation's definition, a call of it, and the answer to a call."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from dtype_spec.kinds import DTYPE, Kind

Values = dict[str, Any]
Form = Literal["literal", "wire"]
Bits = Literal["all", "elements", "padding"]


class Field(NamedTuple):
    """An argument, or one part of a result."""

    name: str
    kind: Kind
    of: str = ""  # the argument that names this value's dtype
    default: Any = None  # what an option is when the adapter does not name it
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Operation:
    name: str
    summary: str
    arguments: tuple[Field, ...]
    results: tuple[Field, ...]  # one is returned bare; several as a tuple, or a table by name
    options: tuple[Field, ...] = ()
    elementwise: tuple[str, ...] = ()  # the arrays whose element i alone decides result i

    @cached_property
    def parameters(self) -> dict[str, Field]:
        return {field.name: field for field in (*self.arguments, *self.options)}

    def dtypes(self, args: Mapping[str, Any]) -> list[str]:
        """The dtypes that a call with these arguments names."""
        return [args[f.name] for f in self.arguments if f.kind is DTYPE and f.name in args]

    def load_args(self, raw: Mapping[str, object]) -> Values:
        """The arguments that `raw` has, from their literal or wire form."""
        return _load(self.parameters.values(), raw, raw)

    def load_result(self, raw: object, args: Values) -> Values:
        """The parts of the result that `raw` has, from their literal or wire form."""
        if len(self.results) == 1:
            raw = {self.results[0].name: raw}
        if not isinstance(raw, dict):
            raise ValueError(f"expected a table of {', '.join(f.name for f in self.results)}")
        return _load(self.results, raw, args)

    def dump_args(self, args: Values, form: Form) -> Values:
        return _dump(self.parameters.values(), args, form)

    def dump_result(self, result: Values, form: Form) -> Any:
        parts = _dump(self.results, result, form)
        return parts[self.results[0].name] if len(self.results) == 1 else parts


class Call(NamedTuple):
    op: str
    args: Values


Status = Literal["result", "refused", "unsupported", "error", "crashed", "timeout"]


class Answer(NamedTuple):
    status: Status
    result: Values
    message: str = ""

    @property
    def is_fatal(self) -> bool:
        """Whether the implementation's process was lost."""
        return self.status in ("crashed", "timeout")


def _load(fields: Iterable[Field], raw: Mapping[str, object], args: Mapping[str, Any]) -> Values:
    values = {}
    for field in fields:
        if field.name not in raw:
            continue
        try:
            values[field.name] = field.kind.load(raw[field.name], str(args.get(field.of)))
        except ValueError as error:
            raise ValueError(f"`{field.name}`: {error}") from None
        if field.choices and values[field.name] not in field.choices:
            raise ValueError(f"`{field.name}` must be one of {', '.join(field.choices)}")
    if len(values) < len(raw):
        raise ValueError(f"unknown field `{min(raw.keys() - values.keys())}`")
    return values


def _dump(fields: Iterable[Field], values: Values, form: Form) -> Values:
    return {f.name: getattr(f.kind, form)(values[f.name]) for f in fields if f.name in values}
