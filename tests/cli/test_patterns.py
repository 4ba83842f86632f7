import pytest

from dtype_conformance.planning.checks import required_by, select_checks
from dtype_conformance.planning.patterns import matches
from dtypeproof.spellings import respelled
from in_process_cli import invoke


@pytest.fixture
def selected(spec):
    def checks(text, profile="ggml"):
        return select_checks(spec, spec.profiles[profile], respelled(text, spec))

    return checks


def test_an_operations_name_selects_its_checks(selected):
    of_ggml = [check for check in selected("ggml") if "ggml_decode" in check.ops]
    assert [check.id for check in selected("GGML_decode")] == [check.id for check in of_ggml]
    narrowed = {check.id for check in selected("ggml_decode*q4_0")}
    assert narrowed == {check.id for check in of_ggml if "q4_0" in check.id} != set()


@pytest.mark.parametrize(
    "spellings",
    [
        ("q4_0", "ggml_q4_0", "GGML_Q4_0"),
        ("ggml/decode/q4_k", "ggml/decode/ggml_q4_k", "ggml/decode/Q4K"),
        ("ggml/size/q4_0", "ggml/size/ggml_q4_0"),
        ("block/error/q8_0", "block/error/ggml_q8_0"),
        ("ggml/decode/mxfp4", "ggml/decode/ggml_mxfp4"),
    ],
)
def test_each_spelling_of_a_ggml_type_selects_the_same(selected, spellings):
    [ids] = {tuple(check.id for check in selected(text)) for text in spellings}
    assert ids


def test_the_ocps_mxfp4_is_not_ggmls(selected):
    assert not any("ggml" in check.id for check in selected("block/error/mxfp4"))
    assert all("ggml" in check.id for check in selected("ggml_mxfp4"))


@pytest.mark.parametrize(("text", "profile"), [("pack", "standard"), ("ggml_q4_0", "ggml")])
def test_a_pattern_keeps_what_holds_it_and_requires_no_more(selected, text, profile):
    holding = [one.id for one in selected(None, profile) if matches(text, one.id, one.rule_id)]
    assert [check.id for check in required_by(text, selected(text, profile))] == holding != []


def test_list_takes_a_pattern():
    rows = [line.split() for line in invoke("list", "-k", "nbytes*bool1/n3").stdout.splitlines()]
    assert rows[1:] == [["size/bool1/n3", "size/dense", "nbytes"]]
    _, row = invoke("list", "dtypes", "-k", "bf16").stdout.splitlines()
    assert row.startswith("bfloat16")
    assert invoke("list", "rules", "-k", "no such rule").exit_code == 2
    assert "Did you mean 'block_decode'?" in invoke("list", "-k", "blok_decode").output
