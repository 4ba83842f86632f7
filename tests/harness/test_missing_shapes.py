"""A kernel for one dtype and group size meets a real layer too, though no usual check has one."""

from types import SimpleNamespace

import numpy as np
import pytest

import dtype_reference as reference
import dtypeproof
from dtype_conformance.adapters import reference as reference_adapter
from dtype_conformance.areas.matmul.operands import shape_of
from dtype_conformance.planning.checks import steps_of
from dtype_conformance.planning.shapes import MOST_ELEMENTS
from dtype_conformance.session import Session
from dtype_conformance.targets.child import MAX_LINE_BYTES
from dtype_conformance.targets.implementation import InProcess

POINT = "matmul/exact/int4/symmetric-no-zero-points-block32-float32"
PRODUCTS = "matmul/exact/*/symmetric-no-zero-points-block*-float32"


def kernel(most_rows):
    """It takes int4 in groups of 32, and reads the first `most_rows` rows of weights over again."""

    def quantized_matmul(dtype, reals, values, scales, zero_points, block_size):
        if (dtype, block_size) != ("int4", 32):
            raise NotImplementedError
        rows = np.arange(len(values)) % most_rows
        weights = values[rows], scales[rows], zero_points[rows]
        return reference.quantized_matmul(dtype, reals, *weights, block_size)

    return SimpleNamespace(quantized_matmul=quantized_matmul)


def verdicts(report):
    return {r.id: r.verdict for r in report.results if r.verdict != "unsupported"}


def test_a_correct_kernel_passes_each_shape():
    found = verdicts(dtypeproof.check(kernel(2**31), None, PRODUCTS))
    assert set(found.values()) == {"passed"}
    assert {f"{POINT}/ragged", f"{POINT}/layer"} <= found.keys()


@pytest.mark.parametrize(("most_rows", "shape"), [(384, "layer"), (2**16, "thin")])
def test_a_narrow_index_fails(spec, most_rows, shape):
    pattern = [PRODUCTS, "matmul/exact/*/symmetric-zero-points-block16-float32"]
    report = Session(InProcess(kernel(most_rows)), spec).report(pattern)
    assert not report.ok
    assert verdicts(report)[f"{POINT}/{shape}"] == "failed"
    assert verdicts(report)[f"{POINT}/aligned"] == "passed"


def test_lost_columns_are_not_named_as_repeated_ones():
    def quantized_matmul(dtype, reals, values, scales, zero_points, block_size):
        if (dtype, block_size) != ("int4", 64):
            raise NotImplementedError
        product = reference.quantized_matmul(dtype, reals, values, scales, zero_points, block_size)
        product[:, 384:] = 0
        return product

    pattern = "matmul/exact/int4/symmetric-no-zero-points-block64-float32/layer"
    [finding] = dtypeproof.check(
        SimpleNamespace(quantized_matmul=quantized_matmul), None, pattern
    ).findings
    assert finding.title == "It gives zero from `quantized_matmul`, in the columns from 384 on"


def test_such_a_check_can_be_run_again_by_its_id():
    report = dtypeproof.check(kernel(384), None, f"{POINT}/layer")
    assert verdicts(report) == {f"{POINT}/layer": "failed"}


def test_a_library_that_takes_the_usual_ones_gets_no_more(spec):
    report = dtypeproof.check("reference", None, "matmul/exact/*/symmetric-no-zero*block0-float32")
    assert {result.id for result in report.results} <= spec.grid_points.keys()


def further_points(spec):
    return [
        f"{point_id}/{shape}"
        for point_id, point in spec.grid_points.items()
        for shape in ("ragged", "layer", "thin")
        if not point.shape and shape in point.grid.shapes
        if f"{point_id}/{shape}" not in spec.grid_points
    ]


def test_each_further_product_of_integers_has_a_right_answer(spec):
    ids = [id_ for id_ in further_points(spec) if id_.startswith("integer-matmul/")]
    report = Session(InProcess(reference_adapter), spec).report(ids)
    assert verdicts(report) == dict.fromkeys(ids, "passed")


@pytest.mark.parametrize(
    "point_id",
    [
        "matmul/exact/uint4/symmetric-midpoint-block128-float16/thin",
        "matmul/exact/ggml_q6_k/symmetric/thin",
    ],
)
def test_a_wide_group_makes_no_call_larger_than_a_layer(spec, point_id):
    steps = steps_of(spec.with_points([point_id]).grid_points[point_id])
    shapes = [shape_of(step.call.args) for step in steps]
    assert max(max(m, n) * k for m, n, k in shapes) <= MOST_ELEMENTS


def test_padding_makes_no_reply_too_long():
    sizes = []

    def pack_layout(layout, values):
        if layout != "swizzle_128x4":
            raise NotImplementedError
        data = reference.pack_layout(layout, values)
        sizes.append(len(data))
        return data

    assert dtypeproof.check(SimpleNamespace(pack_layout=pack_layout), None, "layout/pack").ok
    assert 2 * max(sizes) < MAX_LINE_BYTES


def test_a_shape_that_has_no_input_is_no_pass():
    report = dtypeproof.check("reference", None, "group/decode/int8/128x128-offsets/thin")
    assert [result.verdict for result in report.results] == ["unsupported"]
    assert not report.ok
