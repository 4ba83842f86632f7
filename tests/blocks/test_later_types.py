"""ggml's later types are checked on request. What worked in release 0.2.0 does not meet them."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

import dtype_reference as ref
import dtypeproof
from dtype_conformance.planning.checks import grid_check, select_checks
from dtype_reference.dtypes import DEFINED, LATER
from dtype_spec.dtypes import GROUPS, expand
from dtype_spec.loader import load_spec
from in_process import run
from in_process_cli import invoke

OLD_TYPES = "q4_0 q4_1 q5_0 q5_1 q8_0 q2_k q3_k q4_k q5_k q6_k iq4_nl tq1_0 tq2_0 mxfp4 nvfp4"
OLD_NAMES = [f"ggml_{name}" for name in OLD_TYPES.split()]
SOME_CHECKS = ["ggml/decode/*/counts", "ggml/size"]
OWN_CASE = """
    version = 1
    [case.mine]
    rule = "ggml/decode"
    calls = [{ op = "ggml_decode", dtype = "ggml_q2_0", data = "", count = 0, expect = [] }]
    """
OWN_DTYPE = 'version = 1\n[dtype.ggml_q2_0]\nelement = "int2"\nsize = 8\nscale = "float16"'


def adapter(known, **settings):
    """It raises on a name that it does not know, as an adapter of release 0.2.0 may."""
    table = {name: name for name in known}
    return SimpleNamespace(
        ggml_decode=lambda dtype, data, count: ref.ggml_decode(table[dtype], data, count),
        **settings,
    )


def later_types_of(checks):
    return {dtype for check in checks for dtype in check.dtypes} & LATER.keys()


def test_the_old_group_stays_as_it_was():
    assert expand(["@ggml"]) == OLD_NAMES
    assert set(expand(["@ggml-all", "!@ggml"])) == LATER.keys()


def test_only_the_new_profile_has_them(spec):
    for name, profile in spec.profiles.items():
        expected = LATER.keys() if name == "ggml-all" else set()
        assert later_types_of(select_checks(spec, profile, "ggml")) == expected
        # The fuzzer does not go through `select_checks`.
        is_fuzzed = bool(grid_check(spec, profile, "ggml/decode/ggml_iq1_s/counts"))
        assert is_fuzzed == bool(expected)


@pytest.mark.parametrize("settings", [{}, {"PROFILE": "ggml"}, {"DTYPES": ["ggml_q4_0"]}])
def test_an_older_adapter_stays_green(settings):
    report = dtypeproof.check(adapter(OLD_NAMES, **settings), pattern=SOME_CHECKS[0])
    assert {result.verdict for result in report.results} == {"passed"}
    assert {result.dtypes[0] for result in report.results} == set(OLD_NAMES)


@pytest.mark.parametrize("profile", ["standard", "ggml"])
def test_an_adapter_meets_those_that_it_lists(profile):
    listing = adapter(GROUPS["ggml-all"], PROFILE=profile, DTYPES=["ggml_iq3_s"])
    results = dtypeproof.check(listing, pattern=SOME_CHECKS).results
    assert later_types_of(results) == {"ggml_iq3_s"}
    verdicts = {result.id: result.verdict for result in results}
    assert verdicts["ggml/decode/ggml_iq3_s/counts"] == "passed"
    assert "ggml/size/iq3_s/blocks" in verdicts


def test_a_spec_file_asks_for_those_that_it_names(write):
    profile = '[profile.mine]\ntext = "Mine."\nextends = "standard"\ndtypes = ["ggml_q8_k"]'
    spec = load_spec([write("case.toml", OWN_CASE), write("mine.toml", f"version = 1\n{profile}")])
    checks = select_checks(spec, spec.profiles["standard"], "ggml/decode")
    assert later_types_of(checks) == {"ggml_q2_0"}
    assert "mine" in [check.id for check in checks]
    assert "ggml_q8_k" in later_types_of(select_checks(spec, spec.profiles["mine"], "ggml/decode"))


def test_a_dtype_that_took_a_later_name_keeps_it(write):
    spec = load_spec([write("own.toml", OWN_DTYPE)])
    assert ref.block_decode("ggml_q2_0", [[3]], [[0x4000]], 1).tolist() == [[-2]]
    for profile in "standard", "ggml-all":
        checks = select_checks(spec, spec.profiles[profile], "q2_0")
        own = [check for check in checks if check.dtypes == ("ggml_q2_0",)]
        assert {check.ops for check in own} == {("block_decode",), ("block_encode",)}
    load_spec()
    assert ref.nbytes("ggml_q2_0", 64) == 18


def test_a_program_may_still_define_a_later_name(monkeypatch):
    monkeypatch.setitem(DEFINED, "ggml_q1_0", LATER["ggml_q1_0"])  # so that it is put back
    ref.define_float("ggml_q1_0", exponent_bits=2, mantissa_bits=1, bias=1, specials="none")
    assert ref.decode("ggml_q1_0", [7]).tolist() == [6]
    assert "ggml/decode/q1_0/bits" not in load_spec().cases


@pytest.mark.parametrize(("profile", "is_there"), [("ggml", False), ("ggml-all", True)])
def test_vectors_have_them_only_on_request(tmp_path, profile, is_there):
    path = tmp_path / "vectors.json"
    invoke("export", "--profile", profile, "-k", "ggml/size", "--json", path)
    assert ("ggml_iq1_m" in json.dumps(json.loads(path.read_text()))) == is_there


def test_one_wrong_number_in_a_codebook_fails_and_is_pointed_at():
    def ggml_decode(dtype, data, count):
        reals = ref.ggml_decode(dtype, data, count).reshape(-1, 32, 8)
        words = np.frombuffer(data, "<u2").reshape(len(reals), -1)[:, 1:33]
        reals[words % 512 == 300, 5] *= 2
        return reals.ravel()

    [outcome], _ = run("ggml/decode/ggml_iq2_xs/every-quant", "ggml-all", ggml_decode=ggml_decode)
    result = outcome.result
    assert result.verdict == "failed"
    assert "(of the code 300, in qs[" in result.example.note


@pytest.mark.parametrize("profile", ["standard", "ggml"])
def test_the_report_names_those_that_were_not_asked(profile):
    listing = adapter(GROUPS["ggml-all"], PROFILE=profile, DTYPES=["ggml_iq3_s"])
    notes = dtypeproof.check(listing, pattern=SOME_CHECKS[0]).notes
    [note] = [note for note in notes if "not asked" in note]
    assert {name for name in LATER if f"{name}," in note or f"{name}." in note} == (
        LATER.keys() - {"ggml_iq3_s"}
    )


@pytest.mark.parametrize(
    ("profile", "pattern"), [("ggml-all", SOME_CHECKS[0]), ("ggml", "ggml/decode/ggml_q4_0/counts")]
)
def test_no_note_names_what_was_asked_or_not_selected(profile, pattern):
    notes = dtypeproof.check(adapter(GROUPS["ggml-all"]), profile, pattern).notes
    assert [note for note in notes if "not asked" in note] == []


@pytest.mark.parametrize("dtype", LATER)
def test_an_encoder_that_loses_every_number_fails(dtype):
    def ggml_encode(dtype, reals):
        return bytes(ref.nbytes(dtype, reals.size))

    [outcome], _ = run(f"block/precision/{dtype}/", "ggml-all", ggml_encode=ggml_encode)
    assert outcome.result.verdict == "failed"
