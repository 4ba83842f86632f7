"""A check as plain data: its calls, and every answer that the judge would let pass."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from dtype_conformance.area import area_of
from dtype_conformance.expectation import Expectation
from dtype_conformance.planning.checks import Check
from dtype_conformance.targets.pieces import cut
from dtype_reference.dtypes import lookup_any
from dtype_spec.calls import Call, Refusal, Step, Values
from dtype_spec.errors import NoVerdictError
from dtype_spec.operations import OPERATIONS
from dtype_spec.profiles import Profile
from dtype_spec.values import BYTES

MAX_EXPORT_BYTES = 64 * 2**20


class Freedom(NamedTuple):
    """A choice that the profile leaves to the implementation, which must then keep to it."""

    subject: str
    option: str
    permitted: tuple[str, ...]


class Acceptable(NamedTuple):
    follows: dict[Freedom, str]
    any_of: list[Values]  # each element of the result may come from any of these


class Vector(NamedTuple):
    call: Call  # with every option set
    requires: list[str]  # the options without which the call cannot be expressed
    refusal: Refusal
    outcomes: list[Acceptable]
    bits: dict[str, tuple[int, int]]  # for a packed result, the range of bits that is judged


def vectors(check: Check, profile: Profile) -> Iterator[Vector]:
    for step in check.steps():
        for call in cut(step):
            yield _vector(check, profile, step._replace(call=call))


def nan_pattern(dtype: str) -> tuple[int, int] | None:
    """(mask, least): a code is a NaN if `code & mask` is at least `least`. Not for a lone NaN."""
    fmt = lookup_any(dtype).format if dtype else None
    if fmt is None or fmt.nan is None or fmt.nan_is_minus_zero:
        return None
    return 2**fmt.bits - 1 - fmt.sign_bit, (fmt.infinity or fmt.largest) + 1


def require_within_limit(size: int) -> None:
    if size > MAX_EXPORT_BYTES:
        raise NoVerdictError(
            f"these vectors take over {MAX_EXPORT_BYTES // 2**20} MiB: choose fewer with -k"
        )


def _vector(check: Check, profile: Profile, step: Step) -> Vector:
    op, given = step.call
    usual = profile.usual_options(op, given)
    freedoms = _freedoms(profile, step.call)
    free = {freedom.option for freedom in freedoms}
    requires = [o for o in usual if o in given and (given[o] != usual[o] or o in free)]
    every = usual | given
    # A convention that is only measured is no parameter.
    call = Call(op, {name: every[name] for name in every if name in OPERATIONS[op].parameters})
    freedoms = [freedom for freedom in freedoms if freedom.option not in given]

    if step.refusal == "required":
        return Vector(call, requires, step.refusal, [], {})
    outcomes = []
    for choices in product(*(freedom.permitted for freedom in freedoms)):
        follows = dict(zip(freedoms, choices, strict=True))
        args = every | {freedom.option: choice for freedom, choice in follows.items()}
        expectation = check.expectation(step._replace(call=Call(op, args)))
        outcomes.append(Acceptable(follows, list(expectation.results())))
    written = [[OPERATIONS[op].dump_result(r, "wire") for r in o.any_of] for o in outcomes]
    if all(results == written[0] for results in written):
        outcomes = [Acceptable({}, outcomes[0].any_of)]
    return Vector(call, requires, step.refusal, outcomes, _bits(expectation))


def _freedoms(profile: Profile, call: Call) -> list[Freedom]:
    dtypes = OPERATIONS[call.op].dtypes(call.args)
    return [
        Freedom(area_of(call.op).conventions.subject(option, dtypes), option, choices)
        for option, choices in profile.permitted(*call).items()
        if len(choices) > 1
    ]


def _bits(expectation: Expectation) -> dict[str, tuple[int, int]]:
    result = expectation.result
    fields = OPERATIONS[expectation.step.call.op].results
    packed = [field for field in fields if field.type is BYTES and field.name in result]
    ranges = {field.name: expectation.bit_range(field, len(result[field.name])) for field in packed}
    return {name: span for name, span in ranges.items() if span}
