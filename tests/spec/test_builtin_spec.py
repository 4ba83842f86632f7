"""The built-in spec holds together, and the reference meets it."""

import shutil

import pytest
from tools.pin_digests import grid_digest, grid_ids, kinds_table

from dtype_conformance.area import area_of
from dtype_conformance.areas.casts.grids import PINNED_KINDS
from dtype_conformance.expectation import right_answer
from dtype_conformance.planning.checks import case_check
from dtype_reference.dtypes import BUILT_IN, LATER
from dtype_spec.dtypes import GROUPS
from dtype_spec.entries import BUILTIN, is_builtin
from dtype_spec.loader import load_spec
from dtype_spec.operations import OPERATIONS

SPEC = load_spec()


def test_each_group_holds_only_dtypes_of_the_reference():
    assert {name for group in GROUPS.values() for name in group} <= BUILT_IN.keys() | LATER.keys()


def test_every_entry_passes_what_a_users_file_must_pass(tmp_path):
    """A run reads built-in entries only as it needs them, and takes their ids on trust."""
    copy = load_spec([shutil.copytree(BUILTIN, tmp_path / "data")], builtin=False)
    assert copy.ids() == SPEC.ids()
    assert not any(is_builtin(copy, *entry) for entry in copy.files)
    for point in copy.grid_points.values():
        family = point.grid.op, point.grid.family
        assert family in area_of(point.grid.op).families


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
                usual = profile.as_usual(step)
                expectation = case_check(SPEC, case_id).expectation(usual)
                if expectation.wrong(right_answer(usual.call)).any():
                    wrong.append(case_id)
    assert wrong == []


@pytest.mark.parametrize("grid_id", grid_ids(SPEC))
def test_grid_has_not_moved(grid_id):
    pinned = next(p.grid.digest for p in SPEC.grid_points.values() if p.grid_id == grid_id)
    assert grid_digest(SPEC, grid_id) == pinned, "if this was meant, run tools/pin_digests.py"


def test_the_pinned_kinds_of_input_are_those_that_each_cast_has():
    assert PINNED_KINDS.read_text("utf-8") == kinds_table(SPEC), "run tools/pin_digests.py"
