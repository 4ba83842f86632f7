"""All that an area may supply. The engine knows this class, and no area by name.

An area is one subject, such as casts or storage. Its operations are a module of
`dtype_spec.operations`, and the folder of that name under `areas/` has

- `area.py`, whose `AREA` is imported when one of those operations is first planned;
- `reference.py`, the reference as an adapter, with a function for each operation;
- perhaps `harness.py`, whose `HARNESS` carries out operations with other functions of an adapter.

The last two also run beside the implementation, where there is only NumPy. So they are found by
name, without the rest.
"""

import importlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from dtype_conformance.display.console import Console
from dtype_conformance.display.drawings import Bits, NumberLine
from dtype_conformance.expectation import Condition, Expectation, Observation
from dtype_reference.dtypes import Array
from dtype_spec.calls import Answer, Call, Step, Values
from dtype_spec.model import GridPoint, Spec
from dtype_spec.operations import AREA_OF

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn

# Puts one call, which belongs to no check, to the implementation.
Ask = Callable[[Call], Answer]
# By operation and family name: the steps of one point of a grid.
Families = Mapping[tuple[str, str], Callable[[GridPoint], Iterable[Step]]]
# By operation and family name: any one call of the kind that the family lists a few of.
Strategies = Mapping[tuple[str, str], Callable[["DrawFn", GridPoint], Step]]
# Of a fault that has no name: a title, if it has a better one than the diagnosis, and sentences. It
# is given the failures, all that was seen of the first one's dtypes, and what came, such as "zero".
Describe = Callable[[list[Observation], list[Observation], str], tuple[str, list[str]] | None]
# Given a call and its wrong result, it asks further calls. It says why the rule does not bind this
# implementation there, or gives None if the result is a fault.
Control = Callable[[Call, Values, Ask], str | None]

_EMPTY: Mapping[Any, Any] = MappingProxyType({})


def _nothing(*_: Any) -> None:
    return None


def _none_at_all(*_: Any) -> tuple[()]:
    return ()


class Conventions(NamedTuple):
    """How to find out which of the permitted choices an implementation has made."""

    # For an operation, an option and the dtypes: calls whose answers tell the choices apart. The
    # first that is answered decides.
    probes: Callable[[str, str, tuple[str, ...]], Iterable[Call]] = _none_at_all
    # For an option and the dtypes: what makes that choice once, such as a cast's target.
    subject: Callable[[str, tuple[str, ...]], str] = lambda _, dtypes: " to ".join(dtypes)
    # For a choice, where its own name will not do.
    words: Mapping[str, str] = _EMPTY
    # An implementation follows no known choice if a larger share of its answer departs from each.
    most_exceptions: float = 1.0
    # What is measured, and not matched against the reference. It is given a call that has only its
    # dtypes and options, and gives words by subject: {"float32 to bfloat16 noise": "3 bits"}.
    measure: Callable[[Call, Ask], Mapping[str, str] | None] = _nothing


class Variation(NamedTuple):
    """A known fault that is no patch of the reference, but another way to call it."""

    id: str  # if it is a listed mutant's, this is another form of that fault, and takes its words
    title: str  # reads after "it"
    fix: str
    # The calls that the reference gets in place of these. It may first be asked others.
    rewrite: Callable[[list[Call], Callable[[list[Call]], Iterable[Answer]]], list[Call]]


class Fuzzing(NamedTuple):
    strategies: Strategies = _EMPTY
    # What to add to the name of a point's topic, or None if the point needs no fuzzing.
    topic: Callable[[GridPoint], str | None] = lambda _: ""
    # Calls that are easier to read than this one of a single element.
    simpler: Callable[[GridPoint, Call], Iterable[Call]] = _none_at_all
    is_in_sequences: Callable[[GridPoint], bool] = lambda _: False
    # Calls in which each goes on from the one before. It is given a point for each operation.
    sequence: Callable[["DrawFn", Mapping[str, GridPoint]], Iterable[Step]] = _none_at_all


class Explanations(NamedTuple):
    """What `explain` and `list` say of the kinds of dtype that an area stands for."""

    kinds: tuple[str, ...]  # as in `DType.kind`
    summary: Callable[[str], str]
    print_dtype: Callable[[Console, Spec, str], None]
    print_value: Callable[[Console, Spec, str, str], None] = _nothing


@dataclass(frozen=True)
class Area:
    # Planning.
    families: Families = field(default_factory=dict)
    # The steps of a point that has a shape: its family's hard inputs, gathered into that shape.
    # An elementwise operation needs none. `planning/shapes.py` has the shapes.
    in_shape: Callable[[GridPoint], Iterable[Step]] | None = None
    # Whether a built-in grid's point has any input, where some have none.
    has_inputs: Callable[[GridPoint], bool] = lambda _: True
    # The arguments of calls that have a grid's shapes and cost nothing to make, the smallest first.
    blank_calls: Callable[[GridPoint], Iterable[Values]] = _none_at_all
    conventions: Conventions = field(default_factory=Conventions)

    # Judging. The conditions are by operation, and by the name that a rule gives.
    conditions: Mapping[tuple[str, str], Condition] = field(default_factory=dict)
    # In the same way, for the rules that bind only some implementations.
    controls: Mapping[tuple[str, str], Control] = field(default_factory=dict)
    # Where a result first differs from the right one, in words.
    note: Callable[[Expectation, Values], str | None] = _nothing
    # A call in words, where a list of its arguments would not read well.
    show_call: Callable[[Call], str | None] = _nothing

    # Finding. `steps_off` has the error of each wrong element, in steps of its dtype.
    steps_off: Callable[[Observation], Array | None] = _nothing
    # Smaller calls that may show the same fault. An elementwise call needs none.
    smaller: Callable[[Call], Iterable[Call]] | None = None
    # Failures whose steps differ in this never have one cause, unless it is a known fault.
    told_apart_by: Callable[[Step], Hashable] = _nothing
    # Calls of the same size in which less counts. They tell too little to name a fault by, so only
    # a finding's example is made so.
    plainer: Callable[[Call], Iterable[Call]] = _none_at_all
    variations: Sequence[Variation] = ()
    describe: Describe = _nothing
    # Of answers that vary, so that no mutant's can be set beside them: what a wrong one shows, and
    # then the faults that would cause it too. Each is a listed mutant's id, or a title.
    name_random: Callable[[Observation, Ask], Sequence[str]] = _none_at_all

    # Reports. `draw` is given the right result and the wrong one.
    draw: Callable[[Call, Values, Values], NumberLine | Bits | None] = _nothing
    # For results of one call that are all right: a heading, and words that are equal if they are.
    side_by_side: Callable[[Call, Sequence[Values]], tuple[str, list[str]] | None] = _nothing

    # Few runs need these, so each is a function that imports its part.
    fuzzing: Callable[[], Fuzzing] = Fuzzing
    explanations: Callable[[], Explanations | None] = _nothing


@cache
def area_named(name: str) -> Area:
    area: Area = importlib.import_module(f"dtype_conformance.areas.{name}.area").AREA
    return area


def area_of(op: str) -> Area:
    return area_named(AREA_OF[op])
