"""A user's format in each command."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import dtype_reference
import dtype_reference as reference
import dtypeproof
from in_process_cli import invoke
from manual import ROOT

ACME = """\
version = 1
[dtype.acme7]
exponent_bits = 3
mantissa_bits = 3
bias = 4
specials = "none"
"""
# It shares no code with the reference: it looks for the nearest of all the values.
ADAPTER = """
import numpy as np

fields, mantissas = np.divmod(np.arange(64), 8)
VALUES = np.ldexp(mantissas / 8 + (fields > 0), np.maximum(fields, 1) - BIAS)

def cast(source, target, codes):
    if (source, target) != ("float32", "acme7"):
        raise NotImplementedError
    numbers = codes.view(np.float32)
    midpoints = (VALUES[:-1] + VALUES[1:]) / 2
    low, high = (np.searchsorted(midpoints, abs(numbers), side) for side in ("left", "right"))
    return (TIE | np.signbit(numbers) << 6).astype(np.uint8)
"""
EVEN = "np.where(low % 2, high, low)"


@pytest.fixture
def acme(write):
    def files(bias=4, tie=EVEN):
        adapter = write("acme.py", ADAPTER.replace("BIAS", str(bias)).replace("TIE", tie))
        return adapter, "--spec", write("acme.toml", ACME)

    return files


def test_a_right_cast_passes(cli, acme):
    run = cli("check", *acme(), "-k", "acme7/from-float32", report=True)
    assert run.status == 0
    passed = {id_.split("/")[1] for id_, verdict in run.verdicts().items() if verdict == "passed"}
    assert passed >= {"exact", "nearest-even", "subnormal", "overflow"}


@pytest.mark.parametrize(
    ("fault", "name"),
    [
        ({"bias": 3}, "defined/bias-too-low"),
        ({"bias": 5}, "defined/bias-too-high"),
        ({"tie": "high"}, "rounding/ties-away"),
    ],
)
def test_a_wrong_cast_has_its_fault_named(cli, acme, fault, name):
    run = cli("check", *acme(**fault), "-k", "acme7/from-float32", "--html", "a.html", report=True)
    assert [finding["fault"] for finding in run.report["findings"]] == [name]


def test_a_sweep_is_merged_without_the_spec_file(cli, write):
    cast = "--spec", write("acme.toml", ACME), "--from", "float16", "--to", "ACME7"
    for shard in 1, 2:
        assert cli("sweep", *cast, "--shard", f"{shard}/2", "--json", f"{shard}.json").status == 0
    assert "PASSED" in cli("sweep", "--merge", "1.json", "2.json").output


def test_fuzz_finds_a_tie(cli, acme):
    run = cli("fuzz", *acme(tie="high"), "-k", "nearest-even/acme7/from-float32", "--seed", 1)
    assert (run.status, 'target = "acme7"' in run.output) == (1, True)


def test_it_is_explained_listed_and_exported(write, tmp_path):
    spec = (
        "--spec",
        write("acme.toml", "\ufeff" + ACME.replace("\n", "\r\n").replace("none", "None")),
    )
    assert "0x3F (15.0)" in invoke("explain", "acme7", *spec).stdout
    assert "by cast/nearest-even" in invoke("explain", "acme7", "1.0625", *spec).stdout
    assert "acme7" in invoke("list", "dtypes", *spec).stdout
    invoke("export", *spec, "-k", "exact/acme7/from-int8", "--grids", "--json", tmp_path / "v.json")
    assert (
        json.loads((tmp_path / "v.json").read_text())["dtypes"]["acme7"]["definition"]["bias"] == 4
    )


def test_a_program_is_sent_the_definition(cli, write):
    program = """
        import json, sys
        for request in map(json.loads, sys.stdin):
            if "protocol" in request:
                print(json.dumps({"protocol": 1, "operations": {"element_bits": []}}), flush=True)
            for call in request.get("calls", ()):
                keys = request["defined"][call["args"]["dtype"]]
                bits = keys["signed"] + keys["exponent_bits"] + keys["mantissa_bits"]
                print(json.dumps({"id": call["id"], "result": bits}), flush=True)
        """
    command = f"{sys.executable} {write('program.py', program)}"
    spec = write("acme.toml", ACME)
    assert cli("check", "--command", command, "--spec", spec, "-k", "acme7/bits").status == 0


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("bias = 4\n", "", "`bias`"),
        ("bias", "bais", "`bais`"),
        ("mantissa_bits = 3", "mantissa_bits = 30", "`mantissa_bits`"),
        ("bias = 4", 'bias = "4"', "bias"),
        ("acme7", "float16", "is taken"),
        ("acme7", '"a*/b"', "a name is"),
        ("bias = 4", "bias = 4\nscale = 'float16'", "unknown field"),
    ],
)
def test_a_definition_that_cannot_be_right_gets_no_verdict(write, old, new, cause):
    done = invoke("list", "--spec", write("acme.toml", ACME.replace(old, new)))
    assert (done.exit_code, cause in done.output, "acme.toml" in done.output) == (2, True, True)


def test_a_definition_that_is_edited_in_a_notebook_takes_effect(write):
    def cast(source, target, codes):
        return reference.cast(source, "bias_4" if target == "acme7" else target, codes)

    reference.define_float("bias_4", exponent_bits=3, mantissa_bits=3, bias=4, specials="none")
    for bias, is_right in (40, False), (4, True):
        spec = write("acme.toml", ACME.replace("bias = 4", f"bias = {bias}"))
        report = dtypeproof.check(
            SimpleNamespace(cast=cast), None, "exact/acme7/from-float32", spec=spec
        )
        assert report.ok == is_right


def test_a_builtin_library_is_never_asked_for_what_a_name_means_to_it(cli, write):
    spec = write("half.toml", ACME.replace("acme7", "half"))
    assert cli("check", "numpy", "--spec", spec, "-k", "/half/").status == 2


def test_a_format_that_was_never_checked_is_noted(write):
    def nbytes(dtype, count):
        if dtype != "bool":
            raise NotImplementedError
        return count

    report = dtypeproof.check(SimpleNamespace(nbytes=nbytes), "arrow", spec=write("a.toml", ACME))
    assert "nothing was checked of these defined dtypes: acme7" in report.notes


@pytest.mark.parametrize(
    "keys",
    [
        "exponent_bits = 1, mantissa_bits = 0, bias = 0, specials = 'none'",
        "exponent_bits = 16, mantissa_bits = 16, bias = -99, specials = 'fn', signed = false",
        "exponent_bits = 4, mantissa_bits = 2, bias = 9000, specials = 'inf', subnormals = false",
        "element = 'int3', size = 5, scale = 'float8_e5m2'",
        "element = 'float6_e3m2fn', size = 8, scale = 'float8_e8m0fnu'",
        "element = 'float8_e5m2', size = 100, scale = 'bfloat16'",
    ],
)
def test_the_reference_passes_in_an_odd_format(cli, write, keys):
    spec = write("odd.toml", f"version = 1\ndtype.odd1 = {{ {keys} }}")
    patterns = (
        ["odd1"] if "element" in keys else ["odd1/from-float32", "float32/from-odd1", "odd1/l"]
    )
    run = cli("check", "--spec", spec, *(f"-k{pattern}" for pattern in patterns), report=True)
    assert run.status == 0, run.output
    assert run.report["summary"]["passed"] > 8


def test_an_encoder_of_a_users_blocks_may_round_its_scale_down_but_not_halve_it(write):
    def encoder(share):
        def block_encode(dtype, reals):
            if reals.shape[1] % 8:
                raise NotImplementedError
            blocks = reals.reshape(len(reals), -1, 8).astype(np.float64)
            wanted = np.abs(blocks).max(-1) / 7 * share
            scales = reference.cast("float64", "float16", wanted.view(np.uint64), rounding="down")
            factors = reference.decode("float16", scales)[..., None]
            codes = np.rint(blocks / np.where(factors, factors, 1)).clip(-7, 7).astype(np.int8)
            return (codes & 15).reshape(reals.shape), scales, 1.0

        return SimpleNamespace(block_encode=block_encode)

    spec = write(
        "q.toml", "version = 1\ndtype.q4x8 = { element = 'int4', size = 8, scale = 'float16' }"
    )
    assert dtypeproof.check(encoder(1), None, "q4x8", spec=spec).ok
    assert not dtypeproof.check(encoder(0.5), None, "error/q4x8", spec=spec).ok


def test_an_adapter_is_asked_for_the_sizes_of_the_block_types_that_it_lists():
    def nbytes(dtype, count):
        return reference.nbytes({"ggml_q4_0": "ggml_q4_0", "bool1": "bool1"}[dtype], count)

    adapter = SimpleNamespace(nbytes=nbytes, DTYPES=["ggml_q4_0"])
    report = dtypeproof.check(adapter, pattern=["ggml/size", "size/bool1/n3"])
    assert report.ok
    assert {r.dtypes for r in report.results} == {("ggml_q4_0",), ("bool1",)}


def test_checks_with_different_definitions_do_not_meet(write):
    def check_with_bias(bias):
        keys = f'exponent_bits = 3\nmantissa_bits = 3\nbias = {bias}\nspecials = "none"'
        spec = write(f"{bias}.toml", f"version = 1\n[dtype.twice7]\n{keys}\n")

        def cast(source, target, codes):
            if (source, target) != ("twice7", "float32"):
                raise NotImplementedError
            fields, mantissas = np.divmod(codes.astype(int) & 63, 8)
            values = np.ldexp(mantissas / 8 + (fields > 0), np.maximum(fields, 1) - bias)
            return np.where(codes & 64, -values, values).astype(np.float32)

        return dtypeproof.check(SimpleNamespace(cast=cast), pattern="from-twice7", spec=spec).ok

    dtype_reference.define_float(
        "twice7", exponent_bits=3, mantissa_bits=3, bias=3, specials="none"
    )
    assert [check_with_bias(bias) for bias in (1, 6)] == [True, True]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(check_with_bias, (1, 6))) == [True, True]
    assert dtype_reference.decode("twice7", 3 << 3) == 1


@pytest.mark.parametrize(("overflow_code", "is_right"), [(None, True), (8, False)])
@pytest.mark.parametrize("names_the_option", [True, False])
def test_a_finite_format_of_p3109_must_clamp(overflow_code, is_right, names_the_option):
    midpoints = np.array([0.125, 0.375, 0.625, 0.875, 1.25, 1.75, 2.5], np.float32)

    def cast(source, target, codes):
        if (source, target) != ("float32", "Binary4p2sf"):
            raise NotImplementedError
        numbers = codes.view(np.float32)
        low, high = (np.searchsorted(midpoints, abs(numbers), side) for side in ("left", "right"))
        magnitudes = np.where(low % 2, high, low)
        results = np.where((magnitudes > 0) & np.signbit(numbers), magnitudes + 8, magnitudes)
        if overflow_code:
            results[abs(numbers) >= 3.5] = overflow_code
        return np.where(np.isnan(numbers), 8, results).astype(np.uint8)

    def cast_with_the_option(source, target, codes, overflow):
        return cast(source, target, codes)

    adapter = SimpleNamespace(cast=cast_with_the_option if names_the_option else cast)
    spec = ROOT / "examples/formats/p3109.toml"
    report = dtypeproof.check(adapter, None, "cast/*/Binary4p2sf/from-float32", spec=spec)
    verdicts = {result.id: result.verdict for result in report.results}
    overflow = verdicts["cast/overflow/Binary4p2sf/from-float32"]
    assert (report.ok, overflow) == ((True, "passed") if is_right else (False, "failed"))


def test_a_kernel_of_whole_tiles_is_judged_in_a_users_format(cli, acme, write):
    only_tiles = "if codes.size % 128 or (source, target)"
    adapter, *spec = acme(tie="high")
    write("acme.py", Path(adapter).read_text().replace("if (source, target)", only_tiles))
    run = cli("check", adapter, *spec, "-k", "nearest-even/acme7/from-float32", report=True)
    verdicts = run.verdicts()
    assert verdicts["cast/nearest-even/acme7/from-float32/aligned"] == "failed"
    assert verdicts["cast/nearest-even/acme7/from-float32/layer"] == "failed"
