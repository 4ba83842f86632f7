"""Scans in this process, beside a comparison of every input."""

import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtype_conformance.areas.casts.coverage import coverage
from dtype_conformance.sweep.pool import cut
from dtype_conformance.sweep.question import Question
from dtype_conformance.sweep.scan import CHUNK, STRETCH, scan
from dtype_conformance.sweep.tally import MOST_RANGES, Tally, WrongRange, gather, joined

ONE = 0x3F800000


@pytest.fixture
def ask(spec):
    def question(source, target, profile="standard"):
        held_to = spec.profiles[profile]
        permitted = held_to.permitted("cast", {"source": source, "target": target})
        options = {name: first for name, (first, *_) in permitted.items()}
        covers = coverage(spec, held_to, source, target, options)
        rules = {kind: cover.rule for kind, cover in covers.items()}
        either = {kind: list(cover.either) for kind, cover in covers.items() if cover.either}
        return Question(source, target, options, rules, either)

    return question


def to_bfloat16(codes):
    with np.errstate(all="ignore"):
        return codes.view(np.float32).astype(ml_dtypes.bfloat16).view(np.uint16)


def total(question, cast, start, end):
    return sum(scan(question, cast, start, end), Tally())


@pytest.mark.parametrize(
    "code",
    [
        *(0, 1, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF),
        *(ONE + low for low in (0, 1, 0x1234, 0x7FFF, 0x8000, 0x8001, 0xFFFF)),  # around a tie
        *(ONE + CHUNK - 1, ONE + CHUNK, 2 * STRETCH - 1, 2 * STRETCH),
        *(0x7F7F8000, 0x7F800000, 0x7F800001, 0x7FC01234),
    ],
    ids=hex,
)
@pytest.mark.parametrize("before", [0, CHUNK + 3, 2 * CHUNK + 6], ids=["first", "inside", "last"])
def test_one_wrong_input_is_found(ask, code, before):
    start, end = max(code - before, 0), min(code - before + 2 * CHUNK + 7, 2**32)

    def cast(codes):
        return to_bfloat16(codes) ^ (codes == code) * np.uint16(0x0100)

    tally = total(ask("float32", "bfloat16"), cast, start, end)
    assert tally.ranges == [WrongRange(code, code, 1, cast(np.array([code], np.uint32))[0])]
    assert (tally.covered, tally.checked) == ([(start, end)], end - start)
    assert sum(tally.by_rule.values()) == 1


@pytest.mark.parametrize("offset", [0, 1, 0x8000, 0x8001, 0x8002, 0x17FFF, 0x18000, CHUNK - 1])
@pytest.mark.parametrize("form", ["plain", "strided", "read-only"])
def test_a_wrong_input_is_found_at_each_edge_of_the_runs_that_earlier_calls_had(ask, offset, form):
    code = ONE + 2 * CHUNK + offset

    def cast(codes):
        got = to_bfloat16(codes) ^ (codes == code) * np.uint16(0x0100)
        got.flags.writeable = form != "read-only"
        return np.repeat(got, 2)[::2] if form == "strided" else got

    tally = total(ask("float32", "bfloat16"), cast, ONE, ONE + 4 * CHUNK)
    assert [(r.first, r.last, r.wrong) for r in tally.ranges] == [(code, code, 1)]


def test_a_cast_may_overwrite_its_inputs_and_reuse_its_result(ask):
    result = np.empty(CHUNK, np.uint16)

    def cast(codes):
        result[:] = to_bfloat16(codes)
        codes[:] = 0
        return result

    tally = total(ask("float32", "bfloat16"), cast, ONE, ONE + 4 * CHUNK)
    assert (tally.checked, tally.ranges) == (4 * CHUNK, [])


def test_a_step_that_comes_late_is_found_though_the_runs_are_as_many(ask):
    late = ONE + 0x8001
    question = ask("float32", "bfloat16")
    tally = total(question, lambda c: to_bfloat16(c) - (c == late), ONE, ONE + CHUNK)
    assert tally.ranges == [WrongRange(late, late, 1, 0x3F80)]


@pytest.mark.parametrize(
    ("source", "target", "start"),
    [
        ("float32", "float8_e4m3fn", 0x43E7F000),
        ("float32", "float16", 0x387FF123),
        ("float32", "float64", 0x7F7FF123),
        ("float32", "int32", 0x47FFF123),
        ("float32", "float4_e2m1fn", 0x7F7FF123),
        ("int32", "float32", 0x7FFFF123),
        ("int32", "int8", 0),
    ],
)
@pytest.mark.parametrize("odds", [2, 5000])
def test_counts_are_those_of_comparing_every_input(ask, source, target, start, odds):
    question, codes = ask(source, target), np.arange(start, start + CHUNK + 99)
    got, judged = question.expectation(codes).result["codes"], question.judged(codes)
    got ^= np.random.default_rng(1).integers(odds, size=codes.size) == 0

    def cast(asked):
        assert judged[asked - start].all()
        return got[asked - start]

    tally = total(question, cast, start, start + codes.size)
    wrong = codes[judged][question.wrong(codes[judged], got[judged])]
    assert (tally.checked, tally.unspecified) == (judged.sum(), (~judged).sum())
    assert sum(tally.by_rule.values()) == sum(r.wrong for r in tally.ranges) == wrong.size
    for found in tally.ranges:
        inside = wrong[(wrong >= found.first) & (wrong <= found.last)]
        assert (inside[0], inside[-1], inside.size) == (found.first, found.last, found.wrong)


def test_any_nan_is_right(ask):
    def cast(codes):
        return (codes | 0x7F81).astype(np.uint16)

    tally = total(ask("float32", "bfloat16"), cast, 0x7F800001, 0x7F840000)
    assert (tally.checked, tally.ranges) == (0x3FFFF, [])


def test_either_neighbour_is_right_where_the_profile_says_so(ask):
    def chop(codes):
        return (codes >> 16).astype(np.uint16)

    question = ask("float32", "bfloat16", "onnx")
    assert total(question, chop, ONE, ONE + CHUNK).by_rule == {}
    assert total(question, lambda codes: chop(codes) + 2, ONE, ONE + CHUNK).ranges[0].wrong == CHUNK


def test_onnx_permits_the_largest_value_only_up_to_a_step_past_it(ask):
    def clamp(codes):
        return np.full(codes.size, 0x7BFF, np.uint16)

    # From 65504 to past 65536.
    tally = total(ask("float32", "float16", "onnx"), clamp, 0x477FE000, 0x47800010)
    assert [(r.first, r.wrong) for r in tally.ranges] == [(0x47800000, 16)]


def test_memory_stays_small_when_every_other_answer_is_wrong(ask):
    question = ask("float32", "bfloat16")
    tracemalloc.start()
    tally = total(question, lambda c: to_bfloat16(c) ^ (c & 1).astype(np.uint16), ONE, ONE + 2**21)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [found.wrong for found in tally.ranges] == [2**20]
    assert peak < 40e6


@given(st.sets(st.integers(0, 2**32 - 1), min_size=1, max_size=60), st.randoms())
def test_ranges_hold_every_wrong_input_in_whatever_order_they_come(codes, random):
    parts = [
        Tally([(c, c + 1)], 1, 0, {"r": 1}, *gather(*np.array([[c], [c], [1], [7]]))) for c in codes
    ]
    random.shuffle(parts)
    ranges = sum(parts, Tally()).ranges
    assert len(ranges) <= MOST_RANGES
    assert [r.wrong for r in ranges] == [sum(r.first <= c <= r.last for c in codes) for r in ranges]
    assert sum(r.wrong for r in ranges) == len(codes)


@given(st.sets(st.integers(0, 2**32), min_size=2, max_size=6), st.integers(1, 64))
def test_pieces_cover_each_input_once(edges, workers):
    spans = list(zip(sorted(edges)[::2], sorted(edges)[1::2], strict=False))
    pieces = cut(spans, workers, STRETCH // 8)
    assert joined(pieces) == spans
    assert all(start < end for start, end in pieces)
