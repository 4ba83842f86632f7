"""A diagnosis in plain words."""

from collections.abc import Iterator, Sequence

import numpy as np

from dtype_conformance.input_kinds import KINDS, classify
from dtype_conformance.reports.text import plural, some
from dtype_mutations.diagnosis.evidence import Evidence, Exhibit
from dtype_mutations.diagnosis.suspects import Suspect
from dtype_reference import decode
from dtype_spec.kinds import INT, REALS, VALUES
from dtype_spec.operations import OPERATIONS

_KIND_WORDS = {
    "nan": "NaNs",
    "unsigned": "zeros and negatives",
    "infinity": "infinities",
    "overflow": "numbers past the target's range",
    "near-overflow": "numbers just over the largest value",
    "underflow": "numbers under the target's range",
    "near-normal": "numbers just under the smallest normal",
    "subnormal": "subnormals",
    "fp8-negative-zero": "negative zeros",
    "exact": "numbers that need no rounding",
    "tie": "ties",
    "inexact": "other numbers that need rounding",
}


def matched_text(suspects: Sequence[Suspect], group: Sequence[Evidence]) -> str:
    inputs = sum(evidence.inputs for evidence in group)
    scope = f"on every checked input of {_subject(group)} ({inputs:,} in all)"
    first = suspects[0]
    faults = ", ".join(f'"{suspect.fault}"' for suspect in suspects)
    if len(suspects) == 1:
        text = f"Matches the known fault {faults} {scope}. Usual fix: {first.fix}"
    else:
        text = f"Matches each of the known faults {faults} {scope}. "
        text += f"Usual fix of the first: {first.fix}"
    public_bug = next((suspect.public_bug for suspect in suspects if suspect.public_bug), None)
    return text.rstrip(".") + "." + (f" Public bug: {public_bug}" if public_bug else "")


def unmatched_text(evidence: Evidence) -> str:
    return f"No known fault accounts for {_subject([evidence])}. {_whereabouts(evidence)}"


def out_of_time_text(evidence: Evidence) -> str:
    return (
        f"There was no time to compare {_subject([evidence])} with the known faults: "
        f"rerun it alone with -k. {_whereabouts(evidence)}"
    )


def _subject(group: Sequence[Evidence]) -> str:
    op = group[0].op
    dtypes = [(" -> " if op == "cast" else " and ").join(evidence.dtypes) for evidence in group]
    if op == "cast":
        return some(dtypes, 3)
    return f"{op} for {some(dtypes, 3)}" if any(dtypes) else op


def _whereabouts(evidence: Evidence) -> str:
    wrong = sum(int(fault.seen.wrong.sum()) for fault in evidence.faults)
    places = _cast_places(evidence) if evidence.op == "cast" else _argument_places(evidence)
    return "; ".join([f"Wrong on {wrong:,} of {plural(evidence.inputs, 'input')}", *places]) + "."


def _cast_places(evidence: Evidence) -> Iterator[str]:
    source, target = evidence.dtypes
    faults = [fault.seen for fault in evidence.faults if fault.seen.step.call.args["codes"].size]
    if not faults:
        yield "only on an empty array"
        return
    codes = np.concatenate([seen.step.call.args["codes"][seen.wrong] for seen in faults])
    kinds = np.unique(classify(source, target, codes))
    yield "they are " + ", ".join(_KIND_WORDS[KINDS[kind]] for kind in kinds)
    numbers = decode(source, codes)
    numbers = numbers[np.isfinite(numbers)]
    if numbers.size:
        negative = np.signbit(numbers)
        sign = "negative" if negative.all() else "of both signs" if negative.any() else "positive"
        least, greatest = np.abs(numbers).min(), np.abs(numbers).max()
        span = f"from {least:.9g} to {greatest:.9g}" if least < greatest else f"{least:.9g}"
        yield f"{sign}, of magnitude {span}"
    for seen in faults:
        asked = seen.step.call.args["codes"]
        if np.isin(asked[~seen.wrong], asked[seen.wrong][:64]).any():
            yield "some are right at other positions in the array"
            break


def _argument_places(evidence: Evidence) -> Iterator[str]:
    """The range of each number in the wrong calls, where the right calls reach beyond it."""
    for name in _numbers(evidence.faults[0]):
        wrong = [_numbers(exhibit)[name] for exhibit in evidence.faults]
        tried = {_numbers(exhibit)[name] for exhibit in evidence.exhibits}
        if set(wrong) != tried:
            span = f"from {min(wrong)} to {max(wrong)}" if len(set(wrong)) > 1 else str(wrong[0])
            unaligned = len(set(wrong)) > 8 and all(number % 8 for number in wrong)
            yield f"{name} is {span}" + ", and never a multiple of 8" * unaligned


def _numbers(exhibit: Exhibit) -> dict[str, int]:
    op, args = exhibit.seen.step.call
    fields = OPERATIONS[op].parameters.values()
    numbers = {field.name: args[field.name] for field in fields if field.kind is INT}
    arrays = [field.name for field in fields if field.kind in (VALUES, REALS)]
    return numbers | {f"the length of {name}": len(args[name]) for name in arrays}
