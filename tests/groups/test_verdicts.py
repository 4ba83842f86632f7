"""No legitimate group encoder is accused, and a faulty one fails in the one shape that it takes."""

from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pytest

import group_encoders as encoders
from dtype_conformance.session import Session
from dtype_conformance.targets.implementation import InProcess
from dtype_spec.loader import load_spec
from group_encoders import amax, around_zero, ends, nearest, of_floats, of_integers, over

_spec = cache(load_spec)


def run(dtypes, group_shapes, shapes=("", "aligned"), **functions):
    """The rules that are broken, what passes, and the conventions."""
    session = Session(InProcess(SimpleNamespace(**functions)), _spec())
    checks = [
        check
        for check in session.checks([f"group/*/{dtype}/*" for dtype in dtypes])
        if check.shape in shapes and check.ops[0] in functions
        if not check.point or check.point.combination[1] in group_shapes
    ]
    results = [session.run(check).result for check in checks]
    broken = {result.rule for result in results if result.is_failure}
    return broken, [r.id for r in results if r.verdict == "passed"], session.options.found


@pytest.mark.parametrize("recipe", encoders.INTEGER_RECIPES, ids=lambda recipe: recipe.__name__)
def test_a_legitimate_encoder_of_integers_passes(recipe):
    dtypes = "int2", "uint4", "int8"
    broken, passed, _ = run(dtypes, ["1x32", "tensor"], group_encode=of_integers(recipe))
    assert not broken
    assert len(passed) > 48


@pytest.mark.parametrize("name", encoders.FLOAT_SCALES)
def test_a_legitimate_encoder_of_floats_passes(name):
    encode = of_floats(encoders.FLOAT_SCALES[name])
    broken, passed, _ = run(["float8_e4m3fn"], ["1x32", "128x128"], group_encode=encode)
    assert not broken
    assert len(passed) > 16


@pytest.mark.parametrize(
    ("recipe", "name", "least", "most"),
    [
        (encoders.symmetric, "symmetric", 1, 1),
        (encoders.signed_peak, "symmetric, float16 scales", 0.85, 0.9),
        (encoders.min_max, "min-max", 1, 1),
        (encoders.min_max_bfloat16, "min-max, bfloat16 scales", 0.99, 1.01),
        (encoders.zero_including, "zero-including", 1, 1),
        (encoders.power_of_two_up, "symmetric, power-of-two scales", 1, 1),
        (encoders.shrinking_search, "zero-including, searching", 0.9, 0.99),
        (encoders.least_squares, "min-max, searching", 0.9, 0.99),
    ],
)
def test_the_recipe_is_named_and_its_error_measured(recipe, name, least, most):
    *_, found = run(["uint4"], [], group_encode=of_integers(recipe))
    assert found["uint4 group recipe"] == name
    assert least <= float(found["uint4 group error"].split()[0]) <= most


def range_alone(x, low, high):
    least, greatest = ends(x)
    scales = np.maximum(greatest - least, 1e-5) / (high - low)
    return encoders.with_zero_point(x, low, high, least, scales)


def constant_to_zeros(x, low, high):
    values, scales, offsets = encoders.min_max(x, low, high)
    return values, scales, offsets * (scales != 0)


def whole_zero_point_for_constants(x, low, high):
    values, scales, offsets = encoders.min_max(x, low, high)
    return values, scales, np.where(scales == 0, np.rint(offsets), offsets)


def rounds_down(x, low, high):
    _, scales, offsets = encoders.min_max(x, low, high)
    return np.floor(over(x - offsets, scales)).clip(low, high), scales, offsets


def loses_a_bit(x, low, high):
    return encoders.min_max(x, low, (low + high) // 2)


def half_of_the_group(part, x, low, high):
    return around_zero(x, low, high, amax(np.array_split(x, 2, axis=1)[part]) / ((high - low) // 2))


def last_number_unseen(x, low, high):
    _, scales, offsets = encoders.min_max(x[:, :-1], low, high)
    return nearest(x, low, high, scales, offsets)


def wraps(x, low, high):
    scales, middle = amax(x) / ((high - low + 1) // 2), (low + high + 1) // 2
    values = (np.rint(over(x, scales)) + middle - low) % (high - low + 1) + low
    return values, scales, -middle * scales


def coarse_floor(x, low, high):
    return around_zero(x, low, high, np.maximum(amax(x) / ((high - low) // 2), 2**-7))


def unguarded(x, low, high):
    values, scales, offsets = encoders.symmetric(x, low, high)
    return np.where(scales == 0, -(2**31), values), scales, offsets


def stray_value(x, low, high):
    values, scales, offsets = encoders.min_max(x, low, high)
    values[:, -1] = values[:, -2]
    return values, scales, offsets


@pytest.mark.parametrize(
    ("dtype", "group_shape"), [("uint2", "1x64"), ("int4", "128x128"), ("uint8", "tensor")]
)
@pytest.mark.parametrize(
    ("recipe", "rule"),
    [
        (range_alone, "constant"),
        (constant_to_zeros, "constant"),
        (whole_zero_point_for_constants, "constant"),
        (unguarded, "constant"),
        (rounds_down, "precision"),
        (loses_a_bit, "precision"),
        (partial(half_of_the_group, 0), "error"),
        (partial(half_of_the_group, 1), "error"),
        (last_number_unseen, "error"),
        (wraps, "error"),
        (coarse_floor, "error"),
        (stray_value, "error"),
    ],
    ids=lambda value: getattr(value, "__name__", None),
)
def test_a_faulty_encoder_fails_in_whole_tiles(recipe, rule, dtype, group_shape):
    broken, *_ = run([dtype], [group_shape], ["aligned"], group_encode=of_integers(recipe))
    assert f"group/{rule}" in broken


@pytest.mark.parametrize(
    "scale",
    [
        lambda peak, top: np.ones_like(peak),
        lambda peak, top: peak / (2 * top),
        lambda peak, top: np.maximum(peak / top, 1),
    ],
    ids=["unscaled", "clamps", "only-scales-down"],
)
def test_a_faulty_encoder_of_floats_fails(scale):
    broken, *_ = run(["float8_e4m3fn"], ["row"], ["aligned"], group_encode=of_floats(scale))
    assert "group/error" in broken


def test_a_scale_from_the_start_of_a_layer_fails():
    def recipe(x, low, high):
        return around_zero(x, low, high, amax(x[:, : 2**20]) / high)

    assert not run(["int8"], ["tensor"], group_encode=of_integers(recipe))[0]
    assert run(["int8"], ["tensor"], ["layer"], group_encode=of_integers(recipe))[0]


@pytest.mark.parametrize(
    "change",
    [
        lambda v, s, o: (v.ravel(), s, o),
        lambda v, s, o: (v, s[:-1], o),
        lambda v, s, o: (v, s.reshape(len(v), -1).T, o),
        lambda v, s, o: (v, s, o + np.float32(np.inf)),
        lambda v, s, o: (v | 1, np.full_like(s, 1e37), o),
        lambda v, s, o: (v, 0 * s, 0 * o),
    ],
    ids=["flat-values", "a-scale-short", "transposed-scales", "infinite", "huge", "all-zeros"],
)
def test_a_malformed_answer_breaks_each_rule(change):
    def group_encode(dtype, reals, group_shape):
        return change(*of_integers(encoders.min_max)(dtype, reals, group_shape))

    _, passed, _ = run(["uint4"], ["1x32"], ["aligned"], group_encode=group_encode)
    assert not passed


def decoder(formula):
    def group_decode(dtype, values, scales, offsets, group_shape, real_dtype="float32"):
        (rows, columns), (height, width) = values.shape, group_shape
        spread = [a.repeat(height, 0).repeat(width, 1)[:rows, :columns] for a in (scales, offsets)]
        return formula(values.astype(np.float32), *spread, real_dtype).astype(np.float32)

    return group_decode


DECODERS = {
    "in-float32": lambda v, s, o, real: (v * s + o).astype(real),
    "fused": lambda v, s, o, real: (v * s.astype(float) + o).astype(real),
    "each-step": lambda v, s, o, real: (v * s).astype(real) + o.astype(real),
    "skips-no-offset": lambda v, s, o, real: np.where(o == 0, v * s, v * s + o).astype(real),
}


@pytest.mark.parametrize("name", DECODERS)
def test_a_decoder_may_round_in_any_of_the_usual_ways(name):
    decode = decoder(DECODERS[name])
    broken, passed, _ = run(["int4", "uint8"], ["1x32", "128x128"], group_decode=decode)
    assert not broken
    assert len(passed) > 50


def test_a_decoder_that_narrows_its_scales_fails():
    decode = decoder(lambda v, s, o, real: (v * s.astype("bfloat16") + o).astype(real))
    assert "group/decode" in run(["uint4"], ["1x128"], ["aligned"], group_decode=decode)[0]
