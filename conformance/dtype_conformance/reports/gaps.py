"""What a run did not check, in words that a user can act on."""

from collections.abc import Mapping

import numpy as np

from dtype_conformance.display.words import some
from dtype_conformance.judging.result import Result
from dtype_spec.calls import Call
from dtype_spec.model import Spec
from dtype_spec.operations import OPERATIONS


def wholly_declined(
    declined: Mapping[str, tuple[Call, str]], results: list[Result]
) -> dict[str, str]:
    """For each operation that was asked and answered nothing, one call that it declined."""
    unanswered = {r.op for r in results} - {r.op for r in results if r.inputs}
    return {
        op: _outline(call) + (f", saying: {reason}" if reason else "")
        for op, (call, reason) in declined.items()
        if op in unanswered
    }


def unchecked_dtypes(spec: Spec, all_results: list[Result]) -> list[str]:
    judged = [r for r in all_results if r.verdict == "passed" or r.is_failure]
    checked = {dtype for result in judged for dtype in result.dtypes}
    unchecked = [dtype for dtype in spec.dtypes if dtype not in checked]
    if not (all_results and unchecked):
        return []
    return [f"nothing was checked of these defined dtypes: {some(unchecked)}"]


def _outline(call: Call) -> str:
    """Such as "dtype int4, reals [128, 128], block_size 32"."""
    parts = []
    for field in OPERATIONS[call.op].arguments:
        value = call.args[field.name]
        if isinstance(value, np.ndarray):
            parts.append(f"{field.name} {list(value.shape)}")
        elif isinstance(value, bytes):
            parts.append(f"{field.name} of {len(value)} bytes")
        else:
            parts.append(f"{field.name} {field.type.show(value, field.dtype(call.args))}")
    return ", ".join(parts)
