"""An operation's definition, a call of it, and the answer to a call."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from dtype_spec.arrays import ArrayType
from dtype_spec.values import BYTES, DTYPE, ValueType

Values = dict[str, Any]
Form = Literal["literal", "wire", "binary", "compact"]
Bits = Literal["all", "elements", "padding"]
Refusal = Literal["never", "allowed", "required"]
Status = Literal["result", "refused", "unsupported", "error", "crashed", "timeout"]

# As a field's `axes`: C is told its shape and its rank.
ANY_RANK = ("...",)
# An array of this many items is costly to send, to keep and to put to a mutant.
LARGE = 2**18


class Field(NamedTuple):
    """An argument, or one part of a result."""

    name: str
    type: ValueType
    # The argument that names its dtype, or a function that finds the dtype.
    of: str | Callable[[Mapping[str, Any]], str] = ""
    default: Any = None  # what an option is when the adapter does not name it
    choices: tuple[Any, ...] = ()
    axes: tuple[str, ...] = ()  # of a shaped argument, what C calls the length of each
    shape: Callable[[Values], tuple[int, ...]] | None = None  # as the other arguments imply it
    any_length: bool = False  # of a flat result: the arguments do not tell its length
    takes_one: bool = False  # of a convention: a profile cannot permit several of its choices

    @property
    def is_array(self) -> bool:
        return self.type is BYTES or isinstance(self.type, ArrayType)

    def dtype(self, args: Mapping[str, Any]) -> str:
        """The dtype that this value belongs to in a call, if it has one."""
        return self.of(args) if callable(self.of) else str(args.get(self.of, ""))


@dataclass(frozen=True)
class Operation:
    name: str
    summary: str
    arguments: tuple[Field, ...]
    results: tuple[Field, ...]  # one is returned bare; several as a tuple, or a table by name
    options: tuple[Field, ...] = ()
    # What a profile says is permitted. One that is no option is judged, and is never sent.
    conventions: tuple[Field, ...] = ()
    variants: tuple[Field, ...] = ()  # options of the reference alone, for a grid's `either`
    # The arrays whose element i alone decides result i. In a matrix, that is column i.
    elementwise: tuple[str, ...] = ()
    converts: bool = False  # reports know it by its two dtypes, and file it under the second
    is_random: bool = False  # its answers may vary from call to call
    in_place: bool = False  # in C, it writes its result over the argument of the same name
    in_c: bool = True  # dtypeproof.h declares it

    @cached_property
    def parameters(self) -> dict[str, Field]:
        return {field.name: field for field in (*self.arguments, *self.options)}

    @cached_property
    def _dtype_arguments(self) -> list[str]:
        return [field.name for field in self.arguments if field.type is DTYPE]

    def dtypes(self, args: Mapping[str, Any]) -> tuple[str, ...]:
        """The dtypes that a call with these arguments names."""
        return tuple([args[name] for name in self._dtype_arguments if name in args])

    def with_dtypes(self, dtypes: tuple[str, ...]) -> Values:
        """The arguments that name these dtypes."""
        return dict(zip(self._dtype_arguments, dtypes, strict=False))

    def element_count(self, args: Values) -> int:
        """How many elements a call is about."""
        if "count" in args:
            return int(args["count"])
        if "shape" in args:
            return int(math.prod(args["shape"]))
        if self.elementwise:
            return int(args[self.elementwise[0]].shape[-1])
        arrays = [args[f.name] for f in self.arguments if isinstance(f.type, ArrayType)]
        return int(arrays[0].size)

    def size(self, args: Values) -> int:
        """How many items the longest array of a call has."""
        arrays = [field for field in self.arguments if field.is_array and field.name in args]
        return max((field.type.size(args[field.name]) for field in arrays), default=0)

    def is_large(self, args: Values) -> bool:
        return self.size(args) >= LARGE

    def is_empty(self, args: Values) -> bool:
        """Whether a call is about no elements."""
        if "count" in args or "shape" in args:
            return self.element_count(args) == 0
        arrays = [field for field in self.arguments if field.is_array]
        return any(field.type.size(args[field.name]) == 0 for field in arrays)

    def load_args(self, raw: Mapping[str, object]) -> Values:
        """The arguments that `raw` has, from any of their forms."""
        return _load(self.parameters.values(), raw, raw)

    def load_either(self, raw: Mapping[str, object]) -> Values:
        """The options under which the reference gives another right answer."""
        return _load((*self.parameters.values(), *self.variants), raw, raw)

    def load_result(self, raw: object, args: Values) -> Values:
        """The parts of the result that `raw` has, from any of their forms."""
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


class Pool(NamedTuple):
    """The few distinct parts that a large call is gathered from, and so its answer too."""

    small: Values  # the arguments that hold the parts
    large: Values  # those that were gathered from them
    gather: Callable[[Values], Values]  # from the small call's result to the large one's


class Step(NamedTuple):
    """One call of a check."""

    call: Call
    expect: Values | None = None  # in a grid, None: the reference supplies it
    refusal: Refusal = "never"
    pieces: tuple[int, ...] = ()  # an elementwise call is made in pieces of these lengths
    # For each convention that a case leaves out, the choices under which `expect` was worked out.
    assumes: Mapping[str, tuple[str, ...]] = {}
    pool: Pool | None = None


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
            values[field.name] = field.type.load(raw[field.name], field.dtype(args))
        except ValueError as error:
            raise ValueError(f"`{field.name}`: {error}") from None
        if field.choices and values[field.name] not in field.choices:
            raise ValueError(f"`{field.name}` must be one of {', '.join(map(str, field.choices))}")
    if len(values) < len(raw):
        raise ValueError(f"unknown field `{min(raw.keys() - values.keys())}`")
    return values


def _dump(fields: Iterable[Field], values: Values, form: Form) -> Values:
    return {f.name: getattr(f.type, form)(values[f.name]) for f in fields if f.name in values}
