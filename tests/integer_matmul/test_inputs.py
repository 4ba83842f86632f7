"""What the inputs promise: everything has a say, and only loud ones can saturate."""

import numpy as np
import pytest

from dtype_conformance.areas.integer_matmul.inputs import middle
from dtype_conformance.expectation import right_answer
from dtype_conformance.planning.checks import steps_of
from dtype_spec.calls import Call


def calls(spec, point_id):
    return [step.call for step in steps_of(spec.grid_points[point_id])]


def shows(call, name, place):
    """Whether a kernel that is one off in this item gives an answer that no right one gives."""
    changed = call.args[name].copy()
    changed.flat[place] += 1 if changed.flat[place] < 127 else -1
    [got] = right_answer(Call(call.op, call.args | {name: changed})).result.values()
    [least], [greatest] = (
        right_answer(Call(call.op, call.args | {"edge": edge})).result.values()
        for edge in ("least", "greatest")
    )
    return bool(((got < least) | (got > greatest)).any())


@pytest.mark.parametrize(
    "point_id",
    [
        "integer-matmul/zero-points/uint8/by-int8/per-row",
        "requantized-matmul/nearest/uint8/by-int8/column-zero-points",
    ],
)
def test_each_code_and_zero_point_has_a_say(spec, point_id):
    of_one_size = [c for c in calls(spec, point_id) if c.args["b"].shape == (2, 21)]
    assert of_one_size
    for name, value in of_one_size[0].args.items():
        if isinstance(value, np.ndarray) and value.dtype == np.int64:
            for place in range(value.size):
                assert any(shows(call, name, place) for call in of_one_size), (name, place)


def test_every_pair_of_codes_is_multiplied(spec):
    [call] = calls(spec, "integer-matmul/sums/uint8/by-int8/every-code")
    a, b = call.args["a"], call.args["b"]
    pairs = {(x, row[k]) for row in b for k in np.flatnonzero(row) for x in a[:, k].tolist()}
    assert len(pairs) == 256 * 255


def test_only_the_rules_on_saturation_have_two_large_weights_in_a_row(spec):
    for point_id, point in spec.grid_points.items():
        is_product = point.grid.op in ("integer_matmul", "requantized_matmul")
        if is_product and point.shape in ("", "aligned") and point.args["left"] == "uint8":
            weights = [c.args["b"] - middle(c.args["right"]) for c in calls(spec, point_id)]
            most = max(np.sort(np.abs(b))[:, -2:].sum(axis=1).max() for b in weights)
            assert (255 * most > 2**15) == point.grid.rule.endswith("/saturation"), point_id


def test_the_factor_is_exact_in_float32(spec):
    for call in calls(spec, "requantized-matmul/nearest/int8/by-int8/column-scales"):
        a_scale, b_scales, scale = (call.args[name] for name in ("a_scale", "b_scales", "scale"))
        exact = float(a_scale) * b_scales.astype(np.float64) / float(scale)
        assert np.array_equal(a_scale * b_scales / scale, exact)
