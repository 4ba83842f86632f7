"""Name an answer that is right for something else: a sibling dtype or layout, or fewer bits.

Such a fault is wrong on inputs of every kind, so each listed mutant fits some corner of it. It is
named only if it gives every answer of every check of its operation and dtypes.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from dtype_conformance.expectation import Observation, right_answer
from dtype_conformance.judging.mismatch import mismatch
from dtype_conformance.session import Session
from dtype_mutations.diagnosis import half
from dtype_mutations.diagnosis.evidence import Evidence
from dtype_mutations.diagnosis.record import Record
from dtype_reference import decode, encode
from dtype_reference.dtypes import BUILT_IN
from dtype_reference.layouts.known import PACKED_LAYOUTS
from dtype_spec.arrays import Reals
from dtype_spec.calls import Answer, Call, Values
from dtype_spec.layouts import LAYOUT
from dtype_spec.operations import OPERATIONS
from dtype_spec.values import DTYPE

# Many faults give the same few wrong values.
_CONVINCING_VALUES = 4
_MOST_PROBED_ITEMS = 2**16


class Sibling(NamedTuple):
    title: str  # reads after "it"
    fix: str
    answer: Callable[[Call], Answer]
    # Whether it could have given what was seen, if it has other answers besides `answer`.
    could_give: Callable[[Observation], bool] = lambda _: False


def name_siblings(
    failed: list[Record], evidence: Evidence, session: Session
) -> list[tuple[Sibling, list[Record]]]:
    alike: dict[object, list[Record]] = defaultdict(list)
    for record in failed:
        alike[_subject(record)].append(record)
    named: dict[str, tuple[Sibling, list[Record]]] = {}
    for subject, records in alike.items():
        seen = [one for record in records for one in record.observations]
        if not (probe := next(filter(_is_convincing, seen), None)):
            continue
        for sibling in _siblings(probe.step.call, session):
            if not (_gives(sibling, [probe]) and _gives(sibling, seen)):
                continue
            others = evidence.records(records[0].signature)
            passed = [r for r in others if _subject(r) == subject and not r.wrong.any()]
            if not any(_errs(sibling, one) for record in passed for one in record.observations):
                named.setdefault(sibling.title, (sibling, []))[1].extend(records)
                break
    return list(named.values())


def _subject(record: Record) -> object:
    return record.signature, str(record.observations[0].step.call.args.get("layout"))


def _is_convincing(seen: Observation) -> bool:
    call = seen.step.call
    is_small = OPERATIONS[call.op].size(call.args) <= _MOST_PROBED_ITEMS
    own = mismatch(seen) if is_small and seen.wrong.any() else None
    if own is None or not own.got.size:
        return False
    return np.unique(own.got[own.wrong]).size >= _CONVINCING_VALUES


def _gives(sibling: Sibling, observations: Sequence[Observation]) -> bool:
    for seen in observations:
        if seen.expectation.condition:
            continue
        differs = seen.expectation.differences(seen.answer, sibling.answer(seen.step.call)).any()
        if differs and not sibling.could_give(seen):
            return False
    return True


def _errs(sibling: Sibling, seen: Observation) -> bool:
    return bool(seen.expectation.wrong(sibling.answer(seen.step.call)).any())


def _siblings(call: Call, session: Session) -> Iterator[Sibling]:
    operation = OPERATIONS[call.op]
    if any(isinstance(field.type, Reals) for field in operation.results):
        for dtype in "bfloat16", "float16":
            fix = "Keep the result in float32 all the way, in the adapter too."
            sibling = Sibling(f"rounds its results to {dtype}", fix, partial(_narrowed, dtype))
            if half.could_declare(session, call.op):
                is_right = partial(half.is_right_in, dtype, half.other_roundings(session, call.op))
                sibling = sibling._replace(
                    fix=half.how_to_declare(call.op, dtype), could_give=is_right
                )
            yield sibling
    # A library that has the sibling in mind may also follow another of its conventions.
    conventions = [{}, *({o.name: c} for o in operation.conventions for c in o.choices)]
    for field in operation.arguments:
        own = call.args[field.name]
        others = list(PACKED_LAYOUTS) if field.type is LAYOUT else []
        if field.type is DTYPE and own in BUILT_IN:
            others = [name for name, other in BUILT_IN.items() if other.bits == BUILT_IN[own].bits]
        for other in (other for other in others if other != own):
            title = f"gives the answer that is right for {other}, when it is asked for {own}"
            fix = f"Compare the definitions of {own} and {other}, and check which one is called."
            for options in conventions:
                yield Sibling(title, fix, partial(_with_arguments, {field.name: other} | options))


def _with_arguments(changed: Values, call: Call) -> Answer:
    return right_answer(Call(call.op, call.args | changed))


def _narrowed(dtype: str, call: Call) -> Answer:
    right = right_answer(call)
    fields = [field for field in OPERATIONS[call.op].results if isinstance(field.type, Reals)]
    rounded = {
        field.name: decode(dtype, encode(dtype, right.result[field.name])).astype(np.float32)
        for field in fields
        if right.result
    }
    return right._replace(result=right.result | rounded)
