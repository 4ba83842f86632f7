"""The step method is only as good as its claim that nothing changes within a step."""

import numpy as np
import pytest

from dtype_conformance.areas.casts.boundaries import boundary_codes
from dtype_conformance.areas.casts.input_kinds import KINDS
from dtype_conformance.planning.grids import sample
from dtype_conformance.sweep.question import Question
from dtype_conformance.sweep.scan import STRETCH
from dtype_conformance.sweep.steps import block_bits, step_starts
from dtype_spec.dtypes import GROUPS

USUAL = {"rounding": "nearest-even", "overflow": "nonsaturate", "subnormals": "keep"}
OTHERS = [
    {"rounding": "up", "overflow": "saturate", "subnormals": "flush-inputs"},
    {"rounding": "nearest-away", "overflow": "saturate-finite", "subnormals": "flush-results"},
]


def assert_steps_hold(source, target, options):
    question = Question(source, target, options, dict.fromkeys(KINDS, "any"), {})
    random = np.random.default_rng(0).integers(2**32, size=2000)
    codes = np.concatenate([sample(boundary_codes(source, target), 2000).astype(np.int64), random])
    # A stretch is cut shorter where its steps are many.
    lengths = np.repeat([STRETCH, STRETCH // 8], codes.size)
    codes = np.tile(codes, 2)
    stretches = list(zip((codes - codes % lengths).tolist(), lengths.tolist(), strict=True))
    bits_of = {(s, n): block_bits(question, s, s + n) for s, n in set(stretches)}
    bits = np.array([bits_of[stretch] for stretch in stretches])
    blocks = codes >> bits << bits
    steps = blocks + (codes > blocks)
    of_codes, of_steps = (question.expectation(c).result["codes"] for c in (codes, steps))
    assert (of_codes == of_steps).all(), (target, options)
    assert (question.kinds(codes) == question.kinds(steps)).all(), (target, options)


@pytest.mark.parametrize("source", ["float32", "int32", "uint32"])
def test_an_input_has_the_answer_and_the_kind_of_its_step(source):
    for index, target in enumerate(GROUPS["castable"]):
        assert_steps_hold(source, target, USUAL)
        assert_steps_hold(source, target, OTHERS[index % 2])
    assert_steps_hold(source, "bfloat16", USUAL | {"rounding": "chop"})


def test_float32_has_a_block_for_each_half_of_a_bfloat16_step():
    question = Question("float32", "bfloat16", USUAL, {}, {})
    assert {block_bits(question, s, s + STRETCH) for s in range(0, 2**32, STRETCH)} == {15}


def test_steps_start_at_each_block_and_just_after():
    assert step_starts(5, 25, 3).tolist() == [5, 8, 9, 16, 17, 24]
    assert step_starts(8, 18, 3).tolist() == [8, 9, 16, 17]
