"""Which dtypes and which numbers a fault needs."""

from collections.abc import Mapping

import numpy as np

from dtype_conformance.display.words import listed
from dtype_conformance.expectation import Observation
from dtype_conformance.finding.grouping import Cause
from dtype_conformance.judging.mismatch import mismatch
from dtype_conformance.judging.verdicts import Outcome
from dtype_conformance.targets.pieces import numbers_of, part
from dtype_reference.dtypes import Array
from dtype_spec.operations import OPERATIONS

_MOST_NAMED = 4
# No weight, activation or gradient is further from 1 than this factor, and no tensor is as long.
_ORDINARY = 2.0**48


def dtypes_affected(cause: Cause, outcomes: Mapping[str, Outcome]) -> str:
    """The end of a title, such as ", for int4", if few dtypes fail where others are seen to pass.

    A case may have any dtype, so it takes a grid that others pass to show that the dtype matters.
    Several dtypes of a result that all fail show it too, as when a rule is about them alone.
    """
    own = [outcomes[check].check for check in cause.observations]
    ops, failing = {check.ops[0] for check in own}, {check.dtypes for check in own}
    grids = {check.point.grid_id for check in own if check.point}
    passed = [
        check
        for check, result, _ in outcomes.values()
        if result.verdict == "passed" and check.ops[0] in ops and check.dtypes not in failing
    ]
    counts = {len(check.dtypes) for check in [*own, *passed]}
    if counts not in ({1}, {2}) or not grids:
        return ""
    in_the_grids = [check for check in passed if check.point and check.point.grid_id in grids]
    phrases = []
    for place, preposition in enumerate(["for"] if counts == {1} else ["from", "to"]):
        names = sorted({dtypes[place] for dtypes in failing})
        beside = passed if len(failing) > 1 and preposition != "from" else in_the_grids
        sets_apart = any(check.dtypes[place] not in names for check in beside)
        is_said = all(name.removeprefix("ggml_") in cause.title.lower() for name in names)
        if sets_apart and len(names) <= _MOST_NAMED and not is_said:
            phrases.append(f"{preposition} {listed(names)}")
    return f", {' '.join(phrases)}" if phrases else ""


def is_extreme(seen: Observation) -> bool:
    """Whether each wrong input has a number that is too large or too small for ordinary data."""
    with np.errstate(invalid="ignore"):
        magnitudes = np.abs(_numbers_at_fault(seen))
        is_far = (magnitudes > _ORDINARY) | ((magnitudes < 1 / _ORDINARY) & (magnitudes > 0))
    return bool(magnitudes.size and (is_far & np.isfinite(magnitudes)).all())


def _numbers_at_fault(seen: Observation) -> Array:
    call = seen.step.call
    operation = OPERATIONS[call.op]
    if operation.elementwise:
        return np.zeros(0) if operation.is_empty(call.args) else numbers_of(part(call, seen.wrong))
    own = mismatch(seen)
    if "reals" in call.args:  # the scale follows from the largest
        reals = call.args["reals"]
        is_placed = own is not None and own.wrong.shape == reals.shape
        return np.array([np.abs(reals[own.wrong] if own and is_placed else reals).max(initial=0)])
    if own and own.name == "reals":
        return own.numbers(own.right[own.wrong])
    if "count" in call.args or "shape" in call.args:
        return np.array([float(operation.element_count(call.args))])
    return np.zeros(0)
