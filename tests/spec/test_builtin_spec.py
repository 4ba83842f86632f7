"""The built-in spec holds together, and the reference meets it."""

import pytest
from tools.pin_digests import grid_digest, grid_ids

from dtype_conformance.judging.oracle import right_answer
from dtype_conformance.planning.checks import case_check
from dtype_conformance.planning.pieces import observe
from dtype_reference.dtypes import DTYPES
from dtype_spec.calls import Call
from dtype_spec.loader import load_spec
from dtype_spec.operations import OPERATIONS

SPEC = load_spec()


def test_spec_and_reference_know_the_same_dtypes():
    assert {name: dtype.bits for name, dtype in DTYPES.items()} == DTYPES


def test_every_operation_has_a_case():
    assert {step.call.op for case in SPEC.cases.values() for step in case.steps} == set(OPERATIONS)


@pytest.mark.parametrize("profile", SPEC.profiles.values(), ids=SPEC.profiles)
def test_no_case_contradicts_the_reference_under_a_profile_that_has_it(profile):
    wrong = []
    for case_id, case in SPEC.cases.items():
        if case.rule not in profile.rules - profile.open_rules:
            continue
        for step in case.steps:
            if profile.covers(*step.call):
                call = Call(step.call.op, profile.usual_options(*step.call) | step.call.args)
                seen = observe(
                    case_check(SPEC, case_id), step._replace(call=call), right_answer(call)
                )
                wrong += [case_id] * bool(seen.wrong.any())
    assert wrong == []


@pytest.mark.parametrize("grid_id", grid_ids(SPEC))
def test_grid_has_not_moved(grid_id):
    pinned = next(p.grid.digest for p in SPEC.grid_points.values() if p.grid_id == grid_id)
    assert grid_digest(SPEC, grid_id) == pinned, "if this was meant, run tools/pin_digests.py"
