"""Each peer's snippets call the library as its adapter does, and show each fault that was found."""

import contextlib
import io
import os
import re
import subprocess
import sys
from itertools import islice

import pytest
from tools.findings_page import PAGE, findings_page
from tools.peers import REPORTS, peers

from dtype_conformance.adapters import BUILTIN
from dtype_conformance.areas.stochastic.draws import read_draws
from dtype_conformance.finding.reproduction import MAX_CHARACTERS, lines_for
from dtype_conformance.reports.saved import read_report
from dtype_conformance.targets.pieces import cut
from dtype_conformance.targets.target import find_target
from dtype_conformance.targets.worker.adapter import accept
from dtype_spec.calls import Answer
from dtype_spec.operations import AREA_OF, OPERATIONS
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
_READ_BACK = "blocks", "tensors", "layouts"
# A stochastic cast's draws differ from run to run, so they are judged afresh.
AS_THE_RULE_SAYS = """
from dtype_conformance.areas.stochastic.conditions import CONDITIONS
source, target = {}
args = dict(source=source, target=target, codes=codes, min_random_bits=1)
assert CONDITIONS["stochastic_cast", "odds"](args, dict(codes=result))
"""


def test_the_readme_shows_what_is_printed_of_torch(cli):
    [block] = re.findall(r"^```console\n\$ dtypeproof (.*?)^```", README.read_text(), re.M | re.S)
    command, *lines = block.splitlines()
    assert set(lines) <= set(cli(*command.split()).output.splitlines())


def test_the_page_of_findings_is_current():
    assert PAGE.read_text("utf-8") == findings_page(REPORTS)


def test_torch_has_its_abort_first_and_its_double_rounding_once():
    findings = read_report(REPORTS / "torch.json").findings
    assert (findings[0].severity, findings[0].checks) == ("crash", ["dlpack/strides/negative"])
    of_casts = [(f.title, f.severity) for f in findings if f.rule.startswith("cast/")]
    assert of_casts == [("It rounds twice, by way of float32", "rounding")]


def test_torchaos_halved_blocks_are_one_finding():
    findings = read_report(REPORTS / "torchao.json").findings
    of_mx = [f.fault for f in findings if any(dtype.startswith("mx") for dtype in f.dtypes)]
    assert of_mx == ["encode/tiny-blocks-halved"]


@pytest.mark.parametrize("peer", PEERS, ids=lambda peer: peer.baseline)
def test_each_finding_is_seen_without_dtypeproof(peer):
    python = peer.arguments[-1] if "--python" in peer.arguments else sys.executable
    for finding in read_report(REPORTS / f"{peer.baseline}.json").findings:
        assert not re.search("dtypeproof|dtype_[crs][eop][fne]", finding.reproduction)
        command = [{"python": python, "sh": "sh"}[finding.language], "-c", finding.reproduction]
        call = finding.example.call
        if call is None:
            assert finding.rule.startswith("stochastic/")
            command[-1] += f"\n{AS_THE_RULE_SAYS.format(finding.dtypes[:2])}"
        elif AREA_OF[call["op"]] in _READ_BACK:
            command[-1] += f"\n{AS_IN_THE_REPORT.format(call)}"
        environment = os.environ | {"MLIR_OPT": peer.mlir_opt, "TORCHDYNAMO_DISABLE": "1"}
        environment["PYTHONPATH"] = OUR_PACKAGES
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if finding.severity == "crash":
            assert done.returncode < 0, finding.title
        elif finding.example.got.startswith("a refusal"):
            assert f"ValueError{finding.example.got.removeprefix('a refusal')}" in done.stderr
        else:
            assert done.returncode == 0, done.stderr
            assert shows(done.stdout, call), (finding.title, done.stdout)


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
    return [int(word, 0) for word in printed.strip("[] \n").split()] == got != expected


@pytest.mark.parametrize("name", sorted(BUILTIN.keys() - {"reference", "mlir-tosa", "torch-cuda"}))
def test_a_snippet_answers_as_the_adapter_does(name):
    """For calls that pass too, since any of them may fail in another release."""
    with opened(find_target(name), None, ()) as session:
        offered, shown = session.implementation.greeting, set()
        for check in session.checks():
            if not session.profile.judges(check.rule_id):
                continue
            if check.is_grid and (check.ops, check.dtypes[-1:]) in shown:
                continue
            if check.rule_id in ("dlpack/strides", "dlpack/deleter") and "n" in check.id[-8:]:
                continue  # a negative stride or a NULL deleter would end this process
            for step in islice(session.options.plan(check)[0], 0, None, 40):
                if step.call.op in offered.operations and is_held_to_the_adapter(
                    session, check, step
                ):
                    shown.add((check.ops, check.dtypes[-1:]))
    assert {op for ops, _ in shown for op in ops} >= offered.operations.keys() - ONLY_OBSERVED


def is_held_to_the_adapter(session, check, step):
    step = step._replace(call=cut(step)[-1], pieces=(), expect=None)
    answer = session.asker.probe(step.call)
    text = lines_for(session.implementation, step.call).text if answer.status == "result" else ""
    if not 0 < len(text) < MAX_CHARACTERS:
        return False
    if step.call.op in session.implementation.greeting.worker_harnessed:
        KEPT.append(names := run(text))
        for part in set(names["result"] if isinstance(names["result"], dict) else ()) & SAME_PARTS:
            assert names["result"][part] == answer.result[part], text
        return True
    result = accept(OPERATIONS[step.call.op], run(text)["result"], step.call.args)
    if OPERATIONS[step.call.op].is_random:
        assert result["codes"].shape == answer.result["codes"].shape
        assert not read_draws(step.call.args, result).is_stray.any(), text
        return True
    assert not check.expectation(step).differences(answer, Answer("result", result)).any(), text
    return True


# A capsule's memory must outlive the tensor that was made from it.
KEPT = []
ONLY_OBSERVED = {"dlpack_write", "dlpack_versions"}
SAME_PARTS = {"code", "bits", "changed"}


def run(text):
    names = {}
    with contextlib.redirect_stdout(io.StringIO()):
        try:
            exec(text, names)
        except Exception as error:
            raise AssertionError(text) from error
    return names
