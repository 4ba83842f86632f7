"""A fault that the catalogue lacks gets a title that says what is wrong, where and when."""

from types import SimpleNamespace

import numpy as np
import pytest

import dtype_reference as reference
import dtypeproof
from dtype_conformance.judging.mismatch import Mismatch, wrong_map
from dtype_conformance.reports.wording import in_brief
from dtype_mutations.diagnosis.when import when
from dtype_mutations.diagnosis.where import where, which
from dtype_reference.files import read_header, read_tensor
from dtype_spec.calls import Call

IN_TILES = [f"tensor-values/int4/no-zero-points-block32/{s}" for s in ("aligned", "ragged")]


def require(is_supported):
    if not is_supported:
        raise NotImplementedError


def findings(pattern, profile=None, **functions):
    return dtypeproof.check(SimpleNamespace(**functions), profile, pattern).findings


def dequantizer(change):
    def dequantize_tensor(dtype, values, scales, zero_points, axis, block_size):
        require(dtype == "int4" and values.ndim == 2)
        right = reference.dequantize_tensor(dtype, values, scales, zero_points, axis, block_size)
        rows, columns = np.indices(right.shape)
        return change(right, rows, columns).astype(np.float32)

    return dequantize_tensor


@pytest.mark.parametrize(
    ("change", "what", "place"),
    [
        (lambda x, r, c: x * (c % 128 < 32), "zero", ", in columns 32 to 127 of each 128"),
        (
            lambda x, r, c: x / (1 + (c % 32 >= 16)),
            "half the right value",
            ", in columns 16 to 31 of each 32",
        ),
        (lambda x, r, c: np.where(r >= 100, -x, x), "the wrong sign", ", in the rows from 100 on"),
        (lambda x, r, c: np.roll(x, 1, axis=1), "the value of the column before", ""),
        (
            lambda x, r, c: x[r, np.minimum(c ^ 7, c.max())],
            "the right values with each 8 columns reversed",
            "",
        ),
    ],
)
def test_a_title_says_what_and_where(change, what, place):
    [finding] = findings(IN_TILES, dequantize_tensor=dequantizer(change))
    assert finding.title == f"It gives {what} from `dequantize_tensor`{place}"


def test_a_condition_is_told_only_if_a_call_on_its_other_side_passes():
    def unpacker(is_wrong):
        def unpack(dtype, data, count, offset=0):
            require(dtype == "uint3")
            return reference.unpack(dtype, data, count, offset) + is_wrong(count, offset)

        return unpack

    [finding] = findings("unpack/uint3/", unpack=unpacker(lambda count, offset: offset == 5))
    assert finding.title.endswith(
        "values that are 1 too high from `unpack`, only when `offset` is 5"
    )
    [finding] = findings("unpack/uint3/", unpack=unpacker(lambda count, offset: True))
    assert "when" not in finding.title + finding.description


def test_the_answer_for_a_sibling_dtype_is_one_finding():
    def cast(source, target, codes):
        require((source, target) == ("float32", "float8_e4m3fn"))
        return reference.cast(source, "float8_e4m3fnuz", codes, overflow="saturate")

    [finding] = findings("cast/*/float8_e4m3fn/from-float32", cast=cast)
    assert finding.title == (
        "It gives the answer that is right for float8_e4m3fnuz, when it is asked for float8_e4m3fn"
    )
    assert finding.severity == "wrong"


def test_a_result_that_went_through_float16_is_not_blamed_on_a_table():
    def block_decode(dtype, codes, scales, tensor_scale):
        require(dtype == "nf4")
        with np.errstate(all="ignore"):
            narrow = reference.block_decode(dtype, codes, scales, tensor_scale).astype(np.float16)
        return narrow.astype(np.float32)

    [finding] = findings("block/*/nf4/", block_decode=block_decode)
    assert finding.title == "It rounds its results to float16"


def test_a_title_names_its_dtypes_only_if_others_pass():
    def nbytes(dtype, count):
        require(dtype in ("uint3", "uint5"))
        return count * 3 // 8 if dtype == "uint3" else (count * 5 + 7) // 8

    [finding] = findings("size/*/counts", nbytes=nbytes)
    assert finding.title == "It rounds the byte count down, for uint3"


def test_what_ordinary_numbers_meet_comes_before_what_needs_extreme_ones():
    def cast(source, target, codes):
        require((source, target) == ("float32", "bfloat16"))
        right = reference.cast(source, target, codes)
        is_tie = (codes & 0xFFFF == 0x8000) & (codes >> 23 == 127)
        return np.where(codes >> 23 == 250, 0, np.where(is_tie, right ^ 1, right)).astype(np.uint16)

    found = findings("cast/*/bfloat16/from-float32", cast=cast)
    assert [(f.severity, f.needs_extremes) for f in found] == [("rounding", False), ("wrong", True)]
    assert "only with extreme numbers" in found[1].reach
    assert "steps" not in found[1].reach


def test_the_brief_view_and_the_map_show_the_place():
    lost = dequantizer(lambda x, r, c: np.where(r < 100, x, 0))
    [finding] = findings(IN_TILES, dequantize_tensor=lost)
    assert dict(in_brief(finding))["note"].startswith("element [100, ")
    assert finding.example.expected.startswith("from element [100, ")
    assert finding.example.got.endswith(" on, [0, 0, 0, 0, ...]")
    drawn = finding.example.map
    assert set(drawn.rows[0]) == {"."}
    assert set(drawn.rows[-1]) == {"#"}


def test_a_map_loses_no_wrong_element():
    wrong = np.zeros((383, 385), bool)
    wrong[382, 384] = True
    rows = wrong_map(wrong)
    assert rows[-1][-1] != "."
    assert "".join(rows).count(".") == len(rows) * len(rows[0]) - 1


def test_values_from_the_next_place_are_one_finding():
    def cast(source, target, codes):
        require((source, target) == ("float32", "bfloat16"))
        return reference.cast(source, target, np.append(codes[1:], codes[-1:]))

    [finding] = findings("cast/*/bfloat16/from-float32", cast=cast)
    assert finding.title == "It gives the value of the element after from `cast`"


def test_a_range_of_values_that_means_always_is_not_told():
    right = np.append(np.arange(100.0), np.full(50, np.inf))
    assert which([Mismatch("reals", np.isfinite(right), right, right + 1)]) == ""
    assert which([Mismatch("reals", right < 20, right, right + 1)]) == (
        "where the right value is under 20 in magnitude"
    )


def test_of_tiles_that_leave_the_same_tails_the_usual_ones_are_told():
    lengths = 1023, 16385
    assert [length % 80 for length in lengths] == [length % 96 for length in lengths]
    flags = [np.arange(length) >= length // 96 * 96 for length in lengths]
    assert where(flags, "element") == "in the elements after the last whole 96 or 192"


def test_faults_that_each_fit_one_small_case_do_not_vouch_for_each_other():
    def quantize_tensor(dtype, reals, scales, zero_points, axis, block_size):
        require(dtype == "int4")
        right = reference.quantize_tensor(dtype, reals, scales, zero_points, axis, block_size)
        if not right.size or not right.ndim:
            return right
        return right.take(np.arange(right.shape[-1]) + 1, axis=-1, mode="clip")

    found = findings(["quant/tensor/int4", "half-precision/int4"], quantize_tensor=quantize_tensor)
    assert found
    assert [finding.fault for finding in found if finding.fault] == []


def test_a_length_is_not_blamed_for_a_value_that_only_long_calls_hold():
    def call(codes):
        return Call("cast", {"source": "float32", "target": "float16", "codes": np.uint32(codes)})

    def passes(moved):
        return 300 not in moved.args["codes"]

    wrong = [call(range(length)) for length in (400, 500, 600, 701)]
    right = [call(range(length)) for length in (9, 50, 100, 156)]
    assert when(wrong, right, passes, place=300) == ""
    by_length = when(wrong, right, lambda moved: len(moved.args["codes"]) < 200, place=300)
    assert by_length == "the length of `codes` is over 156"


def test_places_that_are_scattered_are_no_region():
    is_wrong = np.random.default_rng(0).random(256) < 0.6
    is_wrong[[0, 255]] = True
    assert where([np.tile(is_wrong, 16)], "element") == ""


def test_the_count_of_a_lone_failing_call_is_not_blamed_if_its_neighbour_fails_too():
    def call(count):
        return Call("unpack", {"dtype": "uint4", "data": bytes(64), "count": count, "offset": 0})

    wrong, right = [call(128)], [call(count) for count in (1, 2, 3, 4)]
    assert when(wrong, right, lambda moved: moved.args["count"] < 5, place=0) == ""
    alone = when(wrong, right, lambda moved: moved.args["count"] != 128, place=0)
    assert alone == "`count` is 128"


def test_floats_in_a_tensors_bytes_are_described_as_numbers():
    def convert_tensor(source, target, data, count, scale, zero_point):
        data, *rest = reference.convert_tensor(source, target, data, count, scale, zero_point)
        return (np.frombuffer(data, "<f4") / 2).tobytes(), *rest

    [finding] = findings("sym3-to-float32/to-numbers", "odt", convert_tensor=convert_tensor)
    assert finding.title == "It gives half the right value for the `data` of `convert_tensor`"


def test_a_cast_to_bool_that_is_wrong_at_both_zeros_is_not_said_to_test_bits():
    def caster(is_true):
        def cast(source, target, codes):
            require((source, target) == ("float32", "bool"))
            return is_true(codes)

        return cast

    [finding] = findings("cast/to-bool/", cast=caster(lambda codes: codes != 0))
    assert finding.fault == "bool/negative-zero-is-true"
    found = findings("cast/to-bool/", cast=caster(lambda codes: codes != 1))
    assert [finding.fault for finding in found] == [None]


def test_a_width_is_blamed_before_a_length_that_follows_from_it():
    def call(*shape):
        return Call("block_encode", {"dtype": "nf4", "reals": np.zeros(shape, np.float32)})

    wrong = [call(rows, columns) for rows, columns in [(1, 96), (3, 160), (5, 224), (7, 288)]]
    right = [call(rows, 64 * rows) for rows in (1, 3, 5, 7)] + [call(2, 32)]
    condition = when(wrong, right, lambda moved: None, place=0)
    assert condition == "the number of columns of `reals` is no multiple of 64"


@pytest.mark.parametrize(("rows", "told"), [(1, "the number of rows of `reals` is 1"), (6, "")])
def test_a_size_that_no_call_confirms_is_told_only_if_it_is_peculiar(rows, told):
    def call(*shape):
        return Call("block_encode", {"dtype": "mxfp4", "reals": np.zeros(shape, np.float32)})

    wrong = [call(rows, 32 * blocks) for blocks in (1, 2, 3, 4)]
    right = [call(other, 32 * blocks) for other in (2, 3) for blocks in (1, 2, 3, 4, 6, 12)]
    assert when(wrong, right, lambda moved: None, place=0) == told


def test_a_fault_in_writing_a_code_is_not_named_as_one_in_reading_it():
    def cast(source, target, codes):
        require({source, target} <= {"float8_e8m0fnu", "float32"})
        right = reference.cast(source, target, codes)
        return right if target == "float32" else np.where(right == 0, np.uint8(255), right)

    found = findings("float8_e8m0fnu", "strict", cast=cast)
    assert found
    assert not [finding.title for finding in found if "reads" in finding.title]


def test_a_tail_that_is_seen_at_one_length_is_told_with_it():
    flags = [np.arange(length) >= length - 5 for length in (5, 383)]
    assert where(flags[1:] * 4, "element") == "in the last 5 of 383 elements"


def test_sizes_of_tile_that_fit_alike_are_all_told():
    flags = [np.arange(length) >= length - length % 96 for length in (128, 512)]
    assert where(flags, "element") == "in the elements after the last whole 48 or 96"


def test_one_failing_call_blames_no_choice():
    def call(rounding):
        codes = np.zeros(1, np.uint32)
        return Call("cast", {"source": "float32", "target": "int8", "codes": codes} | rounding)

    wrong, right = call({"rounding": "up"}), call({"rounding": "down"})
    assert when([wrong], [right] * 4, lambda _: True, 0) == ""
    assert when([wrong] * 2, [right] * 4, lambda _: True, 0) == "`rounding` is up"


def test_the_first_elements_are_blamed_only_if_their_end_is_seen():
    short, long = np.ones(1000, bool), np.arange(5000)
    assert where([short, long < 1000], "element") == "in the first 1,000 elements"
    assert where([short, long < 700], "element") == ""
    # In one call, it may be the hard inputs that end there.
    assert where([long < 1000], "element") == ""


def test_a_range_of_values_is_blamed_only_if_nearly_all_of_it_is_wrong():
    right = np.arange(200.0)
    is_wrong = (right < 127) & (right % 2 == 0)
    assert which([Mismatch("values", is_wrong, right, right - 1)]) == ""


@pytest.mark.parametrize(
    ("change", "title"),
    [
        (
            lambda x, r, c: np.where(r < 48, x, 0),
            "zero from `quantized_matmul`, in the rows from 48 on",
        ),
        (
            lambda x, r, c: np.where(c % 128 < 48, x, 0),
            "zero from `quantized_matmul`, in columns 48 to 127 of each 128",
        ),
        (
            lambda x, r, c: x[r, np.minimum(c + 1, c.max())],
            "the value of the column after from `quantized_matmul`",
        ),
    ],
)
def test_a_fault_of_a_product_is_one_finding_though_it_breaks_the_bounds_too(change, title):
    def quantized_matmul(dtype, reals, values, scales, zero_points, block_size):
        require((dtype, block_size) == ("uint4", 32) and max(*reals.shape, *values.shape) < 512)
        right = reference.quantized_matmul(dtype, reals, values, scales, zero_points, block_size)
        return change(right, *np.indices(right.shape)).astype(np.float32)

    pattern = "matmul/*/uint4/*-zero-points-block32-float32*"
    [finding] = findings(pattern, quantized_matmul=quantized_matmul)
    assert finding.title == f"It gives {title}"
    assert {"exact", "sparse", "bound"} <= {check.split("/")[1] for check in finding.checks}


def test_a_title_says_what_a_loader_gives():
    def load_tensor(format, path, name):
        require(format == "safetensors")
        entry = read_header(path, format).tensors[name]
        data = read_tensor(entry)
        return entry.dtype, entry.shape, data[1:] + data[-1:]

    [finding] = findings("file/load/safetensors/float32", load_tensor=load_tensor)
    assert finding.title.startswith("It loads the value of the byte after from a safetensors file")


def test_whole_tiles_are_blamed_only_if_a_call_beside_them_passes():
    def call(columns):
        return Call("block_encode", {"dtype": "mxfp4", "reals": np.ones((2, columns), np.float32)})

    wrong, right = map(call, (32, 96, 128, 256)), map(call, (31, 45, 129, 255, 257, 300))
    assert when(list(wrong), list(right), lambda _: True, 0) == ""


def test_nan_for_every_number_is_not_put_down_to_the_range_of_float16():
    def cast(source, target, codes, overflow="nonsaturate"):
        require({source, target} <= {"float32", "int8", "float8_e8m0fnu"})
        right = reference.cast(source, target, codes, overflow=overflow)
        return np.full_like(right, 0xFF) if target == "float8_e8m0fnu" else right

    titles = [finding.title for finding in findings("cast/*/float8_e8m0fnu", cast=cast)]
    assert titles == ["It gives NaN from `cast`"]


def test_a_constant_is_one_finding_though_it_is_near_some_right_values():
    def cast(source, target, codes):
        require(source in ("bool", "int8", "float32") and target == "int32")
        return np.full(codes.size, -1, np.int32)

    [finding] = findings("cast/*/int32", cast=cast)
    assert "the constant -1" in finding.title
