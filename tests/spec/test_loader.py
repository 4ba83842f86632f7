"""A user's spec file loads as it is saved, and a broken one is named with its entry."""

from pathlib import Path

import pytest

from dtype_conformance.planning.checks import select_checks
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import load_spec

SAMPLE = (Path(__file__).parents[1] / "fixtures" / "formats" / "spec-1.toml").read_text()
CASE = "case 'firmware/padding/int4/n1'"


def own_checks(path):
    spec = load_spec([path])
    return [check.id for check in select_checks(spec, spec.profiles["firmware"], "firmware")]


def test_a_spec_as_windows_saves_it(tmp_path):
    (tmp_path / "règles à nous").mkdir()
    (tmp_path / "règles à nous" / "OURS.TOML").write_text(SAMPLE, "utf-8-sig", newline="\r\n")
    assert own_checks(tmp_path) == [
        "firmware/padding/int4/n1",
        "firmware/padding/int4/all-ones",
        "firmware/padding/uint4/all-ones",
    ]


def test_profiles_and_operations_may_be_named_in_capitals(cli, write):
    shouted = SAMPLE
    for name in "standard", "firmware", "pack":
        assert f'"{name}"' in SAMPLE
        shouted = shouted.replace(f'"{name}"', f'"{name.upper()}"')
    run = cli("check", "--spec", write("o.toml", shouted), "--profile=firmware", "-k", "firmware")
    assert (run.status, "3 passed" in run.output) == (0, True), run.output


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "version = 1"),
        ("[-1]", "[-1", "line 18"),
        ('expect = "0f"', 'expect = "0g"', f"{CASE}: `data`"),
        (', expect = "0f"', "", f"{CASE}: a call needs either `expect`"),
        ('op = "pack", ', 'op = "pakc", ', f"{CASE}: unknown op 'pakc'. Did you mean 'pack'"),
        ('dtype = "int4"', 'dtype = "int44x"', f"{CASE}: unknown dtype"),
        ("values = [-1], ", "", f"{CASE}: `pack` needs `values`"),
        ("why =", "wyh =", f"{CASE}: .*unknown field `wyh`"),
        ('rule = "firmware/padding"\nwhy', 'rule = "pack/order"\nwhy', "has no case"),
        ('"firmware/padding/int4/n1"', '"size/bool1/n3"', "is already in"),
        ('extends = "standard"', 'extends = "firmware"', "extends itself"),
        ('"all-ones"\nover', '"all-one"\nover', "Did you mean 'all-ones'"),
        ('["saturate"]', '["clamp"]', "`overflow` must be among"),
    ],
)
def test_a_broken_spec_is_named(write, old, new, message):
    assert SAMPLE.count(old) == 1
    with pytest.raises(NoVerdictError, match=f"ours.toml: .*{message}"):
        own_checks(write("ours.toml", SAMPLE.replace(old, new)))


def test_a_broken_spec_gives_no_verdict(cli, write):
    run = cli("check", "--spec", write("ours.toml", SAMPLE.replace('"0f"', "15")))
    assert (run.status, f"ours.toml: {CASE}" in run.output) == (2, True)


@pytest.mark.parametrize("builtin", [True, False])
def test_a_users_profile_keeps_a_name_that_a_later_release_took(write, builtin):
    text = 'version = 1\n[profile.ggml]\ntext = "Ours."\nextends = "standard"'
    ours = load_spec([write("ours.toml", text)], builtin).profiles["ggml"]
    assert (ours.text, ours.missing_dtypes, "ggml/size" in ours.rules) == ("Ours.", set(), False)
