"""Kernel faults reach every operation on an array, and survive where a shape is missing."""

from dataclasses import replace
from fnmatch import fnmatchcase
from types import SimpleNamespace

import numpy as np
import pytest

import dtype_reference
import dtypeproof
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


def rows_wrap(values):
    return values[np.arange(len(values)) % 256]


def columns_lost(values):
    whole = values.shape[1] // 64 * 64
    values[:, whole or None :] *= whole == 0
    return values


def columns_lost_and_more(values):
    return columns_lost(values) + (values.shape[1] > 384)


@pytest.mark.parametrize(
    ("change", "title"),
    [
        (rows_wrap, "It repeats the first 256 rows of `values`, in place of those that follow"),
        (columns_lost, "It leaves zeros in the columns of `values` that follow the last whole 64"),
        (columns_lost_and_more, None),
    ],
)
def test_a_diagnosis_names_a_kernel_fault_only_if_it_gives_every_answer(change, title):
    def unpack_layout(layout, data, shape):
        return change(dtype_reference.unpack_layout(layout, data, shape))

    adapter = SimpleNamespace(unpack_layout=unpack_layout)
    report = dtypeproof.check(adapter, pattern="layout/unpack/bitsandbytes/*/ragged")
    named = [finding.title for finding in report.findings if finding.fault]
    assert (report.ok, named) == (False, [title] if title else [])
