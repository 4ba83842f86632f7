"""Kernel faults reach every operation on an array, and survive where a shape is missing."""

from dataclasses import replace
from fnmatch import fnmatchcase

from dtype_mutations.kernel.faults import exemptions, faults_of, is_exempt, kernel_faults
from dtype_mutations.kernel.runner import run_kernel_faults
from dtype_spec.operations import OPERATIONS


def test_every_operation_on_an_array_has_faults_that_are_not_exempt():
    exempt = exemptions()
    planted = {fault.op for fault in kernel_faults() if not is_exempt(fault, exempt)}
    on_arrays = {n for n, op in OPERATIONS.items() if any(f.is_array for f in op.arguments)}
    assert planted == on_arrays


def test_each_exemption_names_a_fault():
    ids = [fault.id for fault in kernel_faults()]
    assert len(ids) == len(set(ids))
    assert [p for p in exemptions() if not any(fnmatchcase(id_, p) for id_ in ids)] == []


def test_without_the_shapes_some_survive(spec):
    points = {id_: p for id_, p in spec.grid_points.items() if p.grid.op == "negate"}
    faults = list(faults_of(OPERATIONS["negate"]))

    def survivors(kept):
        results = run_kernel_faults(replace(spec, grid_points=kept), faults)
        return {result.id.split("/")[1] for result in results if result.status == "survived"}

    assert survivors(points) == set()
    plain = {id_: point for id_, point in points.items() if not point.shape}
    assert survivors(plain) >= {"index-16", "index-20", "tail-lost-128", "kept"}
