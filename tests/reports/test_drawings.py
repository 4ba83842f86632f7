import pytest

from dtype_conformance.judging.result import Example
from dtype_conformance.reports.drawings import drawings


def drawn(**call):
    return drawings(Example("", "", "", 0, call=call))


def cast(source, target, code, expect, got):
    return drawn(op="cast", source=source, target=target, codes=[code], expect=[expect], got=[got])


def test_a_stream_shows_its_elements_its_padding_and_the_wrong_bits():
    _, (bits,) = drawn(op="pack", dtype="uint3", values=[1, 2, 7], expect="d1 01", got="d1 81")
    assert bits.rows["expected"] == "100" + "010" + "111" + "0000000"
    assert bits.spans == [("0", 3, False), ("1", 3, False), ("2", 3, False), ("padding", 7, True)]
    assert [index for index, differs in enumerate(bits.differing) if differs] == [15]


def test_bits_around_a_write_are_not_called_padding():
    call = {"dtype": "uint4", "data": "ff", "values": [0], "offset": 2}
    _, (bits,) = drawn(op="pack_into", **call, expect="c3", got="03")
    assert [span[:2] for span in bits.spans] == [("outside", 2), ("0", 4), ("outside", 2)]


def test_a_long_stream_is_drawn_where_it_differs():
    call = {"dtype": "uint8", "values": [0] * 40}
    _, (bits,) = drawn(op="pack", **call, expect="00" * 40, got="00" * 30 + "01" + "00" * 9)
    assert bits.bytes_[:2] == ["byte 29", "byte 30"]
    assert bits.differing.index(True) == 8


def test_a_missing_byte_differs():
    _, (bits,) = drawn(op="pack", dtype="bool1", values=[1], expect="01", got="")
    assert bits.differing == [True] * 8


@pytest.mark.parametrize(
    ("code", "words", "position"),
    [
        (0x3FF0100000000000, "exactly halfway", 0.5),
        (0x3FF0100000001000, "just above the midpoint", 0.54),
        (0x3FF0100000000000 - 1, "just below the midpoint", 0.46),
        (0x3FF0180000000000, "0.25 of a step from its upper", 0.75),
    ],
)
def test_a_rounding_fault_lies_on_its_side_of_the_midpoint(code, words, position):
    line, (bits,) = cast("float64", "bfloat16", code, 0x3F81, 0x3F80)
    assert words in line.caption
    assert line.position == pytest.approx(position)
    assert line.ends == [("0x3F80 (1.0)", "got"), ("0x3F81 (1.0078125)", "expected")]
    assert [span.bits for span in bits.spans] == [1, 8, 7]


def test_a_number_line_rises_to_the_right_for_negative_numbers_too():
    line, _ = cast("float32", "int4", 0xC0300000, 0xD, 0xE)  # -2.75
    assert (line.ends, line.position) == ([("0xD (-3)", "expected"), ("0xE (-2)", "got")], 0.25)


def test_what_is_no_rounding_fault_has_no_number_line():
    assert cast("float32", "bfloat16", 0x7F800001, 0x7FC0, 0x7F80)[0] is None
    assert cast("float32", "bfloat16", 0x3F80FFFF, 0x3F81, 0x0000)[0] is None


def test_a_call_that_cannot_be_read_is_not_drawn():
    assert drawn() == drawn(op="pack", dtype="uint3", values=[1], expect="01") == (None, [])
    assert cast("float32", "float9", 0, 0, 1) == drawn(op=[], expect=1, got=2) == (None, [])
