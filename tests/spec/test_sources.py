"""A rule of storage, quantisation or DLPack asks what its source asks. `strict` asks the rest."""

import numpy as np
import pytest

import dtype_reference as ref
from dtype_spec.loader import load_spec
from in_process import verdicts


def pack_with_dirty_padding(dtype, values):
    data = bytearray(ref.pack(dtype, values))
    if len(values) * ref.element_bits(dtype) % 8:
        data[-1] |= 0x80
    return data


@pytest.mark.parametrize(
    ("pattern", "profile", "verdict"),
    [
        ("padding/bool1/", "standard", "unspecified"),
        ("padding/bool1/", "arrow", "unspecified"),
        ("padding/bool1/", "odt", "failed"),
        ("padding/bool1/", "strict", "failed"),
        ("padding/sym3/", "standard", "failed"),
    ],
)
def test_padding_must_be_zero_only_where_every_definition_says_so(pattern, profile, verdict):
    assert verdicts(pattern, profile, pack=pack_with_dirty_padding) == {verdict}
    assert "failed" not in verdicts(pattern, profile, pack=lambda *given: ref.pack(*given))


def pack_that_wraps(prefix):
    def pack(dtype, values):
        if not dtype.startswith(prefix):
            return ref.pack(dtype, values)
        bits = ref.element_bits(dtype)
        return ref.pack(f"uint{bits}", values % 2**bits)

    return pack


def test_only_strict_must_refuse_a_code_that_does_not_fit():
    assert verdicts("odt/code-range", "odt", pack=pack_that_wraps("asym")) == {"passed"}
    assert verdicts("odt/code-range", "odt", pack=pack_that_wraps("sym")) == {"passed"}
    assert verdicts("odt/code-range/asym3", "strict", pack=pack_that_wraps("asym")) == {"failed"}


def test_odt_may_print_its_banners():
    def plain(dtype, shape, data):
        return str(ref.Tensor(dtype, shape, data))

    def with_banners(dtype, shape, data):
        return f"TENSOR BEGIN \n{plain(dtype, shape, data)}\nTENSOR END "

    assert verdicts("odt/print", "odt", print_tensor=with_banners) == {"unspecified"}
    assert verdicts("odt/print", "strict", print_tensor=with_banners) == {"failed"}
    assert verdicts("odt/print", "strict", print_tensor=plain) == {"passed"}


def test_odt_may_leave_the_config_of_an_empty_tensor_alone():
    def choose_quantization(dtype, reals, value_bits=0):
        if not reals.size:
            return 0.0, 0
        return ref.choose_quantization(dtype, reals, value_bits=value_bits or None)

    def requantize(source, target, values, scale, zero_point):
        if not values.size:
            return values, 0.0, 0
        return ref.requantize(source, target, values, scale, zero_point)

    functions = {"choose_quantization": choose_quantization, "requantize": requantize}
    assert verdicts("odt/*sym-scale", "odt", **functions) == {"passed"}
    assert verdicts("odt/requantize", "odt", **functions) == {"passed"}
    assert verdicts("strict/requantize/empty", "strict", **functions) == {"failed"}


@pytest.mark.parametrize(
    ("profile", "ignores_the_flag", "verdict"),
    [("standard", True, "unspecified"), ("strict", True, "failed"), ("strict", False, "passed")],
)
def test_a_consumer_may_ignore_the_read_only_flag(profile, ignores_the_flag, verdict):
    def dlpack_write(dtype, version, flags=0):
        return ignores_the_flag or not flags & 1

    assert verdicts("dlpack/read-only", profile, dlpack_write=dlpack_write) == {verdict}


def test_the_thread_on_bools_gives_no_meaning_to_spare_bits():
    def convert(source, target, data, count):
        if source == "bool1-padded":
            data = (np.frombuffer(data, np.uint8) != 0).tobytes()
        return ref.dlpack.convert_mask(source, target, data, count)

    assert verdicts("true-is-one", "dlpack-proposed", dlpack_convert_mask=convert) == {"passed"}
    assert verdicts("dlpack-padded-bool", "strict", dlpack_convert_mask=convert) == {"failed"}


@pytest.mark.parametrize("key", ["opens", "drops"])
@pytest.mark.parametrize(
    ("parent", "rule"),
    [("standard", "dlpack/read-only"), ("standard", "pack/zero-padding"), ("odt", "odt/print")],
)
def test_a_users_profile_may_still_name_a_rule_that_is_no_longer_judged(write, key, parent, rule):
    text = f'version = 1\n[profile.ours]\ntext = "Ours."\nextends = "{parent}"\n{key} = ["{rule}"]'
    ours = load_spec([write("ours.toml", text)]).profiles["ours"]
    assert rule not in ours.rules - ours.open_rules
