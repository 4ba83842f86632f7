"""Block formats in each command, and over the protocol."""

import json
import sys

import pytest

from in_process_cli import invoke

DROPS_A_BIT = """
    import dtype_reference as ref

    def ggml_decode(dtype, data, count):
        if dtype != "ggml_q4_k":
            raise NotImplementedError
        blocks = bytearray(data)
        blocks[12::144] = bytes(byte & 0xF7 for byte in data[12::144])
        return ref.ggml_decode(dtype, blocks, count)
    """
ENCODER = """
    import dtype_reference as ref

    def block_encode(dtype, reals):
        codes, scales, tensor_scale = ref.block_encode(dtype, reals, recipe={recipe!r})
        {fault}
        return codes, scales, tensor_scale
    """
PROGRAM = """
    import json, struct, sys
    E2M1 = [0.0, 0.5, 1, 1.5, 2, 3, 4, 6]
    E2M1 += [-value for value in E2M1]
    for line in sys.stdin:
        request = json.loads(line)
        if "protocol" in request:
            print(json.dumps({"protocol": 1, "operations": {"block_decode": []}}), flush=True)
        for call in request.get("calls", ()):
            codes, scales = call["args"]["codes"], call["args"]["scales"]
            columns, blocks = codes["shape"][1], scales["shape"][1]
            exponents = bytes.fromhex(scales["items"])
            values = [
                E2M1[code] * 2.0 ** (exponents[i // columns * blocks + i % columns // 32] - 127)
                for i, code in enumerate(bytes.fromhex(codes["items"]))
            ]
            items = struct.pack(f"<{len(values)}f", *values).hex()
            result = {"shape": codes["shape"], "items": items}
            print(json.dumps({"id": call["id"], "result": result}), flush=True)
    """


def test_explain_draws_a_block():
    output = invoke("explain", "Q4_K").output
    assert "| d | dmin | scales[12]" in " ".join(output.split())
    assert "quant * d * scale - dmin * minimum" in output
    assert "number 32 is in bits 4-7 of qs[0]" in output
    assert "cublas pins the recipe rceil" in invoke("explain", "mxfp4").output


def test_explain_describes_a_codebook():
    output = " ".join(invoke("explain", "IQ2_XXS").output.split())
    assert "value quant * sign * d * scale" in output
    assert "8, 25, 43. One code gives 8 of them, from a codebook of 256 entries" in output
    assert "code 1 is in bit 7 of qs[4], then bits 0-5 of qs[5]" in output
    assert "under profile ggml-all" in output
    assert "(quant + delta) * d * scale" in invoke("explain", "IQ1_M").output


@pytest.mark.parametrize(
    "words", [("explain", "mxfp4", "1"), ("sweep", "numpy", "--from", "f32", "--to", "nvfp4")]
)
def test_a_block_format_is_no_scalar(words):
    done = invoke(*words)
    assert (done.exit_code, "Its elements are float4_e2m1fn" in done.output) == (2, True)


def test_a_failure_points_at_the_element_and_its_fields(cli, write):
    adapter = write("adapter.py", DROPS_A_BIT)
    [finding] = cli("check", adapter, "-k", "q4_k/counts", report=True).report["findings"]
    assert finding["example"]["call"]["count"] == 256
    assert finding["example"]["note"].startswith("element 128 of block 0, with quant")
    assert "(bits 0-3 of scales[8], then bits 6-7 of scales[0])" in finding["example"]["note"]


def test_a_program_decodes_over_the_protocol(cli, write):
    command = f"{sys.executable} {write('program.py', PROGRAM)}"
    patterns = "-k", "block/decode/mxfp4", "-k", "block/short/mxfp4"
    run = cli("check", "--command", command, *patterns, report=True)
    assert set(run.verdicts().values()) == {"passed"}


def test_compare_says_who_gives_the_same_bytes(cli, write):
    for name, recipe in ("a", "floor"), ("b", "rceil"), ("c", "floor"):
        write(f"{name}.py", ENCODER.format(recipe=recipe, fault=""))
    output = cli("compare", "a.py", "b.py", "c.py", "-k", "weights/mxfp4", "-k", "5.5").output
    first, second = output.partition("mxfp4, 32 weights\n")[2].splitlines()[:2]
    assert first.startswith("  a.py, c.py: bytes ")
    assert first.endswith("at row 0, column 0, 7 comes back as 6, under a scale of 1")
    assert second.endswith("at row 0, column 0, 7 comes back as 8, under a scale of 2")


def test_fuzz_finds_a_shape_that_no_grid_has_and_its_case_fails_again(cli, write):
    fault = "codes[-1] *= len(reals) != 4"
    adapter = write("adapter.py", ENCODER.format(recipe=None, fault=fault))
    pattern = "-k", "block/nearest/mxfp4/shapes"
    assert cli("check", adapter, *pattern).status == 0
    found = invoke("fuzz", adapter, *pattern, "--seed", 1)
    assert found.exit_code == 1
    write("found.toml", found.stdout)
    assert cli("check", adapter, "--spec", "found.toml", "-k", "fuzz/").status == 1


def test_fuzz_accuses_no_right_implementation(cli):
    run = cli("fuzz", "reference", "-k", "block/", "-k", "ggml/", "--seconds", 3)
    assert run.status == 0, run.output


def test_fixed_answers_are_exported_and_conditions_are_not(tmp_path):
    path = tmp_path / "vectors.json"
    invoke("export", "--profile", "ocp-mx", "-k", "/mxfp4/", "--json", path)
    vectors = json.loads(path.read_text())
    assert {"block/decode", "ocp-mx/recipe"} <= vectors["rules"].keys()
    assert "block/nearest" not in vectors["rules"]
    assert vectors["dtypes"]["float4_e2m1fn"] == {"bits": 4}


@pytest.mark.parametrize(
    ("codes", "cause"),
    [
        ("{ shape = [1, 32], at = { 31 = [1, 2] } }", "the run at 31 does not fit 32 items"),
        ("{ shape = [1, 32], at = [1] }", "expected a table `at`"),
        ("{ shape = [1, 32], fil = 1 }", "and a `fill`"),
        ("{ shape = [1, 32], at = { first = [1] } }", "expected an int"),
        ("{ shape = [1, 32], fill = 16 }", "too wide for float4_e2m1fn"),
        ("{ shape = [100000, 100000] }", "1048576 items at most"),
        ("[[1, 2], [3]]", "expected an int"),
    ],
)
def test_a_bad_array_in_a_users_case_names_the_cause(write, codes, cause):
    call = f'op = "block_decode", dtype = "mxfp4", codes = {codes}, scales = [[1.0]]'
    text = f"""
        version = 1
        [case.mine]
        rule = "block/decode"
        calls = [{{ {call}, tensor_scale = 1.0, expect = [[0.0]] }}]
        """
    done = invoke("list", "--spec", write("mine.toml", text))
    assert (done.exit_code, cause in done.output) == (2, True), done.output
