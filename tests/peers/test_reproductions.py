"""A reproduction gives its adapter's answer without dtypeproof, and shows each fault found."""

import ast
import os
import pickle
import re
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
from tools.findings_page import PAGE, findings_pages
from tools.peers import REPORTS, UNCLAIMED, peers

from audit_models import as_llama_cpp, llama, plant_in_ggml, save
from dtype_conformance.adapters import BUILTIN
from dtype_conformance.areas.stochastic.draws import read_draws
from dtype_conformance.finding.reproduction import lines_for
from dtype_conformance.finding.reproduction.files import FOLDER
from dtype_conformance.finding.reproduction.inlining import inlined
from dtype_conformance.finding.reproduction.stand_ins import adapter_with_stand_ins
from dtype_conformance.reports.saved import read_report
from dtype_conformance.targets.pieces import cut
from dtype_conformance.targets.target import find_target
from dtype_conformance.targets.worker.adapter import accept
from dtype_spec.calls import Answer
from dtype_spec.disk import WITH_FILES, file_name
from dtype_spec.operations import AREA_OF, OPERATIONS
from dtype_spec.read_back import read_back
from dtypeproof.api import opened

README = PAGE.parents[1] / "README.md"
PEERS = peers(os.environ["OLD_PYTHON"])
# For the lines that read a result back, which may run under a Python with nothing of ours.
OUR_PACKAGES = os.pathsep.join(str(README.parent / n) for n in ("reference", "spec", "conformance"))
# To follow a reproduction whose result is too long to be read back from what it prints.
AS_IN_THE_REPORT = """
from dtype_conformance.targets.worker.adapter import accept
from dtype_spec.operations import OPERATIONS
call = {}
operation = OPERATIONS[call["op"]]
seen = operation.dump_result(accept(operation, result, call), "literal")
assert seen == call["got"] != call.get("expect"), seen
"""
_READ_BACK = "blocks", "tensors", "layouts", "integer_matmul", "matmul", "groups"
# A stochastic cast's draws differ from run to run, so they are judged afresh.
AS_THE_RULE_SAYS = """
from dtype_conformance.areas.stochastic.conditions import CONDITIONS
source, target = {}
args = dict(source=source, target=target, codes=codes, min_random_bits=1)
assert CONDITIONS["stochastic_cast", "odds"](args, dict(codes=result))
"""


def test_the_readme_shows_what_is_printed(cli, tmp_path):
    save(tmp_path / "model.safetensors", llama())
    converted = save(tmp_path / "model.gguf", as_llama_cpp(llama()), "ggml_q4_0")
    plant_in_ggml(converted, "blk.1.attn_q.weight", "swapped-nibbles")
    blocks = re.findall(r"^```console\n\$ dtypeproof (.*?)^```", README.read_text(), re.M | re.S)
    assert len(blocks) == 3
    for command, *lines in map(str.splitlines, blocks):
        assert set(lines) <= set(cli(*command.split()).output.splitlines())


def test_the_pages_of_findings_are_current():
    for page, text in findings_pages(REPORTS, UNCLAIMED).items():
        assert page.read_text("utf-8") == text


def test_torch_has_its_abort_first_and_its_double_rounding_once():
    findings = read_report(REPORTS / "torch.json").findings
    assert (findings[0].severity, findings[0].checks[0]) == ("crash", "dlpack/strides/negative")
    of_casts = [(f.title, f.severity) for f in findings if f.rule.startswith("cast/")]
    assert of_casts == [("It rounds twice, by way of float32", "rounding")]


def test_torchaos_halved_blocks_are_one_finding():
    findings = read_report(REPORTS / "torchao.json").findings
    of_mx = [f.fault for f in findings if any(dtype.startswith("mx") for dtype in f.dtypes)]
    assert of_mx == ["encode/tiny-blocks-halved"]


@pytest.mark.parametrize("peer", PEERS, ids=lambda peer: peer.baseline)
def test_each_finding_is_seen_without_dtypeproof(peer, tmp_path):
    python = peer.arguments[-1] if "--python" in peer.arguments else sys.executable
    # A reproduction makes its files where it is run, and finds an example's adapter from there.
    (tmp_path / "examples").symlink_to(README.parent / "examples")
    for finding in read_report(REPORTS / f"{peer.baseline}.json").findings:
        assert not re.search("dtypeproof|dtype_[crs][eop][fne]", finding.reproduction)
        command = [{"python": python, "sh": "sh"}[finding.language], "-c", finding.reproduction]
        call = finding.example.call
        if call is None:
            assert finding.rule.startswith("stochastic/")
            command[-1] += f"\n{AS_THE_RULE_SAYS.format(finding.dtypes[:2])}"
        elif AREA_OF[call["op"]] in _READ_BACK:
            command[-1] += f"\n{AS_IN_THE_REPORT.format(call)}"
        environment = peer.environment | {"TORCHDYNAMO_DISABLE": "1", "PYTHONPATH": OUR_PACKAGES}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        if finding.severity == "crash":
            assert done.returncode < 0, finding.title
        elif call and call["op"] in WITH_FILES:
            assert shows_of_a_file(done, finding.example, tmp_path), (finding.title, done.stderr)
        elif finding.example.got.startswith("a refusal"):
            assert f"ValueError{finding.example.got.removeprefix('a refusal')}" in done.stderr
        else:
            assert done.returncode == 0, done.stderr
            assert shows(done.stdout, call), (finding.title, done.stdout)


def shows_of_a_file(done, example, folder):
    """A library refuses with an exception of its own, and a saver's answer is on the disk."""
    if example.got.startswith("a refusal"):
        return example.got.removeprefix("a refusal: ") in done.stderr.replace(f"{FOLDER}/", "")
    call, operation = example.call, OPERATIONS[example.call["op"]]
    result = saved_in(folder, call) if "tensors" in call else ast.literal_eval(done.stdout)
    return operation.dump_result(accept(operation, result, call), "literal") == call["got"]


def saved_in(folder, args):
    return read_back(args["format"], folder / FOLDER / file_name(args["format"]))


def shows(printed, call):
    """Whether what was printed is the wrong answer that the check got."""
    if call is None or call.get("refusal") == "required" or AREA_OF[call["op"]] in _READ_BACK:
        return True  # it ran to its end
    got, expected = call["got"], call["expect"]
    if isinstance(got, int):
        return printed.split()[-1] == str(got) != str(expected)
    if isinstance(got, dict):
        wrong = [name for name in expected if got[name] != expected[name]]
        return all(f"'{name}': {got[name]}" in printed for name in wrong)
    if constant := re.search(r"dense<(\S+)>", printed):
        return int(constant[1].replace("true", "1").replace("false", "0")) % 2**32 == got[0] % 2**32
    words = [int(word, 0) for word in printed.strip("[] \n").split()]
    if call["op"] == "elementwise" and len(words) > 1:  # copies of one input, with two answers
        return got != expected and {*got, *expected} <= set(words)
    return words == got != expected


# Runs each script as a user would who has the library and no dtypeproof.
WITHOUT_DTYPEPROOF = """
import os, pickle, sys, traceback
from pathlib import Path

for package in "dtypeproof", "dtype_conformance", "dtype_reference", "dtype_spec":
    sys.modules[package] = None  # so that importing it fails
results = []
kept = []  # a capsule's memory must outlive the tensor that was made from it
for index, script in enumerate(pickle.loads(Path("scripts").read_bytes())):
    os.mkdir(str(index))
    os.chdir(str(index))
    kept.append(names := {})
    try:
        exec(script, names)
    except Exception:
        sys.exit(f"{script}\\n{traceback.format_exc()}")
    os.chdir("..")
    result = names.get("result")  # a saver has none
    results.append(None if type(result).__module__.startswith("tvm_ffi") else result)
Path("results").write_bytes(pickle.dumps(results))
"""
# These end the process of torch or of jax, which tests/peers/test_dlpack.py shows.
FATAL = {"dlpack/strides/negative", "dlpack/deleter/null/legacy"}
ONLY_OBSERVED = {"dlpack_write", "dlpack_versions"}


@pytest.mark.parametrize("name", sorted(BUILTIN.keys() - {"reference", "mlir-tosa", "torch-cuda"}))
def test_a_reproduction_gives_its_adapters_answer(name, tmp_path):
    """For calls that pass too, since any of them may fail in another release."""
    with opened(find_target(name), None, ()) as session:
        offered = session.implementation.greeting.operations
        samples = list(answered_calls(session))
    assert {step.call.op for _, step, _, _ in samples} >= offered.keys() - ONLY_OBSERVED

    (tmp_path / "scripts").write_bytes(pickle.dumps([script for *_, script in samples]))
    command = sys.executable, "-I", "-c", WITHOUT_DTYPEPROOF
    environment = os.environ | {"TORCHDYNAMO_DISABLE": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    results = pickle.loads((tmp_path / "results").read_bytes())
    assert len(results) == len(samples)
    for index, (check, step, answer, script) in enumerate(samples):
        is_saver = step.call.op == "save_tensors"
        result = saved_in(tmp_path / str(index), step.call.args) if is_saver else results[index]
        assert is_the_same(check, step, answer, result), script


def answered_calls(session):
    """Each case, and some of one grid for each dtype, with the answer and the reproduction."""
    offered, shown = session.implementation.greeting.operations, set()
    for check in session.checks():
        if not session.profile.judges(check.rule_id) or check.id in FATAL:
            continue
        if check.is_grid and (check.ops, check.dtypes[-1:]) in shown:
            continue
        for whole in islice(session.options.plan(check)[0], 0, None, 40):
            step = whole._replace(call=cut(whole)[-1], pieces=(), expect=None)
            if step.call.op == "integer_matmul" and step.call.args["a"].shape[1] == 1:
                continue  # with AVX-512 VNNI, torch gives other numbers each time
            answer = session.asker.probe(step.call) if step.call.op in offered else None
            if answer and answer.status == "result":
                script = lines_for(session.implementation, step.call, answer).text
                if script:
                    shown.add((check.ops, check.dtypes[-1:]))
                    yield check, step, answer, script


def is_the_same(check, step, answer, result):
    operation = OPERATIONS[step.call.op]
    if operation.name.startswith("dlpack_") and operation.name != "dlpack_descriptor":
        return is_the_same_of_a_capsule(answer.result, result)
    result = accept(operation, result, step.call.args)
    if operation.is_random:
        is_as_long = result["codes"].shape == answer.result["codes"].shape
        return is_as_long and not read_draws(step.call.args, result).is_stray.any()
    return not check.expectation(step).differences(answer, Answer("result", result)).any()


def is_the_same_of_a_capsule(answer, result):
    """The harness reads more of a capsule than a reproduction does."""
    match result:
        case dict():
            parts = result.keys() & {"code", "bits", "changed"}
            return all(result[part] == answer[part] for part in parts)
        case (dtype, codes):
            bits = np.ravel(codes).view(f"u{codes.itemsize}")
            return dtype == answer["dtype"] and np.array_equal(bits, answer["codes"])
        case bool():
            return [result] == list(answer.values())
    return True  # it ran to its end, and gave a tensor that only the library can read


def test_a_reproduction_on_a_gpu_is_written_without_one():
    adapter = adapter_with_stand_ins("torch-cuda")
    imports, body = inlined("result = adapter.cast('float32', 'bfloat16', codes)", adapter)
    assert imports == ["import torch"]
    assert ".to('cuda').view(torch.float32)" in body
