"""A check as plain data: its calls, and every answer that the judge would let pass."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from dtype_conformance.checks import Check
from dtype_conformance.judge import used_bits
from dtype_conformance.observations import cut, expected
from dtype_conformance.oracle import right_answer
from dtype_reference.dtypes import DTYPES
from dtype_spec.calls import Call, Values
from dtype_spec.errors import NoVerdictError
from dtype_spec.kinds import BYTES
from dtype_spec.model import Step
from dtype_spec.operations import OPERATIONS
from dtype_spec.profiles import Profile
from dtype_spec.schema import Refusal

MAX_EXPORT_BYTES = 64 * 2**20

# A code is a NaN if `code & mask` is at least `least`. The "fnuz" formats have only one.
NANS = {
    name: (2**fmt.bits - 1 - fmt.sign_bit, (fmt.infinity or fmt.largest) + 1)
    for name, element in DTYPES.items()
    if (fmt := element.format)
    if fmt.nan is not None and fmt.specials != "fnuz"
}


class Freedom(NamedTuple):
    """A choice that the profile leaves to the implementation, which must then keep to it."""

    subject: str
    option: str
    permitted: tuple[str, ...]


class Outcome(NamedTuple):
    follows: dict[Freedom, str]
    any_of: list[Values]  # each element of the result may come from any of these


class Vector(NamedTuple):
    call: Call  # with every option set
    requires: list[str]  # the options without which the call cannot be expressed
    refusal: Refusal
    outcomes: list[Outcome]
    bits: dict[str, tuple[int, int]]  # for a packed result, the range of bits that is judged


def vectors(check: Check, profile: Profile) -> Iterator[Vector]:
    for step in check.steps():
        for call in cut(step):
            yield _vector(check, profile, step._replace(call=call))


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
    call = Call(op, usual | given)
    freedoms = [freedom for freedom in freedoms if freedom.option not in given]

    outcomes = []
    for choices in product(*(freedom.permitted for freedom in freedoms)):
        follows = dict(zip(freedoms, choices, strict=True))
        args = call.args | {freedom.option: choice for freedom, choice in follows.items()}
        right = expected(check, step._replace(call=Call(op, args)))
        if right.status == "refused":
            return Vector(call, requires, "required", [], {})
        others = (right_answer(Call(op, args | options)) for options in check.either)
        results = [right.result, *(other.result for other in others if other.status == "result")]
        outcomes.append(Outcome(follows, results))
    written = [[OPERATIONS[op].dump_result(r, "wire") for r in o.any_of] for o in outcomes]
    if all(results == written[0] for results in written):
        outcomes = [Outcome({}, outcomes[0].any_of)]
    return Vector(call, requires, step.refusal, outcomes, _bits(check, call, outcomes[0].any_of[0]))


def _freedoms(profile: Profile, call: Call) -> list[Freedom]:
    """A format has one overflow convention whatever the source; the others go by the pair."""
    if call.op != "cast":
        return []
    source, target = call.args["source"], call.args["target"]
    return [
        Freedom(target if option == "overflow" else f"{source} to {target}", option, permitted)
        for option, permitted in profile.permitted(source, target).items()
        if len(permitted) > 1
    ]


def _bits(check: Check, call: Call, result: Values) -> dict[str, tuple[int, int]]:
    ranges = {}
    for field in OPERATIONS[call.op].results:
        if field.kind is BYTES and field.name in result and check.rule.bits != "all":
            used, whole = used_bits(field, call), 8 * len(result[field.name])
            ranges[field.name] = (0, used) if check.rule.bits == "elements" else (used, whole)
    return ranges
