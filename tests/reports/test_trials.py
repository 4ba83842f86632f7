"""A reproduction shows its fault in a fresh process, after an earlier call if it needs one."""

import subprocess
import sys

import numpy as np
import pytest

import dtypeproof
import program
from dtype_conformance.finding.reproduction import lines_for, python, trials
from dtype_conformance.targets.implementation import InProcess
from dtype_spec.calls import Answer, Call

DECODER = """
    import dtype_reference as ref
    kept = {{}}

    def block_decode(dtype, codes, scales, tensor_scale):
        if dtype != "mxfp4":
            raise NotImplementedError
        return ref.block_decode(dtype, codes, {}, tensor_scale)
    """
CAST = """
    import dtype_reference as ref
    kept = {{}}

    def cast(source, target, codes):
        out = ref.cast(source, target, {})
        kept["last", codes.shape] = codes
        return out
    """
AGAIN = "cast/nearest-even/bfloat16/from-float32/again"
SIZES = """
    print(file=open("loads", "a"), flush=True)
    calls = []

    def nbytes(dtype, count):
        if dtype != "bool1":
            raise NotImplementedError
        calls.append(count)
        return count // 8

    def element_bits(dtype):
        if dtype != "bool1":
            raise NotImplementedError
        return {}
    """


@pytest.fixture(autouse=True)
def _in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def printed(finding):
    command = [sys.executable, "-c", finding.reproduction]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("source", "cached", "name", "pattern"),
    [
        (DECODER, "kept.setdefault(scales.shape, scales)", "scales", "block/decode/mxfp4"),
        (CAST, "kept.setdefault(codes.shape, codes)", "codes", AGAIN),
        (CAST, "kept.get(('last', codes.shape), codes)", "codes", AGAIN),
    ],
    ids=["blocks", "first", "last"],
)
def test_a_cache_is_filled_by_an_earlier_call(write, source, cached, name, pattern):
    findings = dtypeproof.check(write("a.py", source.format(cached)), pattern=pattern).findings
    assert findings
    faulty = [printed(finding) for finding in findings]
    write("a.py", source.format(name))
    for finding, output in zip(findings, faulty, strict=True):
        assert finding.reproduction.count("result = adapter.") == 2
        assert "first call of a process" in finding.example.note
        assert printed(finding) != output


def test_a_program_is_sent_both_calls(write, cli):
    adapter = write("a.py", CAST.format("kept.setdefault(codes.shape, codes)"))
    flags = "--command", program.command(adapter), "-k", AGAIN
    [finding] = cli("check", *flags, report=True).report["findings"]
    replies = subprocess.check_output(finding["reproduction"], shell=True, text=True)
    _, first, second = replies.splitlines()
    assert first.replace('"id": 0', '"id": 1') == second


@pytest.mark.parametrize(("unshared", "loads"), [(1, 2), (2, 3)])
def test_later_findings_share_a_process(write, tmp_path, monkeypatch, unshared, loads):
    monkeypatch.setattr(trials, "_UNSHARED", unshared)
    report = dtypeproof.check(write("a.py", SIZES.format("8")), pattern="size/*bool1")
    assert [bool(finding.reproduction) for finding in report.findings] == [True, True]
    assert (tmp_path / "loads").read_text() == "\n" * loads


def test_a_fault_that_needs_another_findings_call_has_no_reproduction(write):
    report = dtypeproof.check(write("a.py", SIZES.format("8 if calls else 1")), pattern="bool1")
    by_op = {finding.subject: finding for finding in report.findings}
    assert by_op["nbytes"].reproduction
    assert by_op["element_bits"].reproduction == ""
    assert "did not come again in a fresh process" in by_op["element_bits"].example.note


def test_a_fault_past_a_million_elements_is_written_in_a_few_lines(write):
    wrapped = "np.resize(codes[: 2**20], codes.shape)"
    path = write("a.py", CAST.format(wrapped).replace("kept = {}", "import numpy as np; kept = {}"))
    [finding] = dtypeproof.check(path, pattern=AGAIN.replace("again", "layer")).findings
    assert len(finding.reproduction) < 800
    assert f"# got:      {int(printed(finding), 0):#06x}".lower() in finding.reproduction.lower()


class Floored:
    def nbytes(self, dtype, count):
        return count // 8

    def cast(self, source, target, codes):
        raise NotImplementedError


def test_a_reproduction_that_could_not_be_tried_says_so():
    [finding] = dtypeproof.check(Floored(), pattern="size/bool1/n3").findings
    assert "not tried in a fresh process" in finding.reproduction


def test_a_long_literal_is_refused_before_it_is_written(monkeypatch):
    monkeypatch.setattr(python, "hex", pytest.fail, raising=False)
    codes = np.random.default_rng(0).integers(2**16, size=2**20, dtype=np.uint16)
    call = Call("cast", {"source": "float16", "target": "float32", "codes": codes})
    assert lines_for(InProcess(Floored()), call, Answer("error", {})).text == ""
