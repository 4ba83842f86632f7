import json

import jsonschema
import msgspec
import numpy as np
import pytest

from dtype_conformance.export import vectors
from dtype_conformance.export.as_c import as_c
from dtype_conformance.export.as_json import as_json, schema
from dtype_conformance.planning.checks import select_checks
from dtype_reference import decode
from dtype_reference.dtypes import lookup_any
from dtype_spec.dtypes import GROUPS
from dtype_spec.errors import NoVerdictError
from manual import ROOT, snippets


@pytest.fixture
def export(spec):
    def exported(pattern, profile="standard"):
        checks = select_checks(spec, spec.profiles[profile], pattern)
        return json.loads(msgspec.json.encode(as_json(checks, spec.profiles[profile])))

    return exported


def test_files_are_reproducible_meet_their_schema_and_hold_no_open_rule(cli, tmp_path, spec):
    for name in "ab":
        files = "--json", f"{name}.json", "--c", f"{name}.c", "--schema", "schema.json"
        run = cli("export", "--profile", "strict", *files)
        assert "bytes of vectors in flash" in run.output
    for suffix in "json", "c":
        assert (tmp_path / f"a.{suffix}").read_bytes() == (tmp_path / f"b.{suffix}").read_bytes()
    saved, saved_schema = (
        json.loads((tmp_path / f"{n}.json").read_text()) for n in ("a", "schema")
    )
    jsonschema.validate(saved, saved_schema)
    profile = spec.profiles["strict"]
    unconditional = {rule for rule in profile.rules if not spec.rules[rule].condition}
    assert saved["rules"].keys() == unconditional - profile.open_rules
    del saved["checks"][0]["calls"][0]["outcomes"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(saved, saved_schema)


def test_the_stored_sample_still_meets_the_schema(export):
    sample = json.loads((ROOT / "tests/fixtures/formats/vectors-1.json").read_text())
    jsonschema.validate(sample, schema())
    assert sample["checks"][0]["calls"] == export("size/bool1/n3")["checks"][0]["calls"]
    assert sample["checks"][0]["calls"] == [json.loads(snippets("c.md", "json")[0])]


def test_each_permitted_convention_has_an_outcome(export):
    saved = export("cast/overflow/float8_e5m2/from-float16")
    name = "float8_e5m2: nonsaturate or saturate"
    assert saved["conventions"][name]["option"] == "overflow"
    outcomes = saved["checks"][0]["calls"][0]["outcomes"]
    magnitudes = {
        outcome["follows"][name]: max(code & 0x7F for code in bytes.fromhex(outcome["any_of"][0]))
        for outcome in outcomes
    }
    assert magnitudes == {"nonsaturate": 0x7C, "saturate": 0x7B}


@pytest.mark.parametrize(
    ("check", "key", "value"),
    [
        ("pack/asym3/across-bytes", "bits", {"data": [0, 15]}),
        ("padding/bool1/n3", "bits", {"data": [3, 8]}),
        ("unpack/bool1/offset-4", "requires", ["offset"]),
        ("size/bool1/past-float32", "refusal", "allowed"),
        ("odt/convert-refused/int32-under-sym3", "outcomes", []),
    ],
)
def test_a_call_keeps_its_allowances(export, check, key, value):
    assert export(check, "odt")["checks"][0]["calls"][0][key] == value


def test_the_nan_tests_are_true_of_every_code():
    for dtype in (name for name in GROUPS["floats"] if lookup_any(name).bits <= 16):
        codes = np.arange(2 ** lookup_any(dtype).bits)
        nans = np.isnan(decode(dtype, codes))
        if pattern := vectors.nan_pattern(dtype):
            mask, least = pattern
            assert np.array_equal(codes & mask >= least, nans), dtype
        else:
            assert nans.sum() <= 1, dtype


@pytest.mark.parametrize("write_as", [as_json, as_c])
def test_an_export_stops_at_its_limit(spec, monkeypatch, write_as):
    monkeypatch.setattr(vectors, "MAX_EXPORT_BYTES", 1000)
    profile = spec.profiles["standard"]
    with pytest.raises(NoVerdictError, match="choose fewer with -k"):
        write_as(select_checks(spec, profile, "size/bool1/counts"), profile)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("padding/int4/n1", "no judged check"),
        ("size/bool1/counts", "add --grids"),
        ("dlpack", "can express none"),
    ],
)
def test_an_empty_export_is_refused(cli, tmp_path, pattern, cause):
    run = cli("export", "-k", pattern, "--c", "out.c", "--json", "out.json")
    assert run.status == 2
    assert cause in run.output
    assert not list(tmp_path.iterdir())
