"""Programs that break the protocol, each in one way."""

import shlex
import sys

import pytest

from dtype_conformance.session import Session
from dtype_conformance.targets.process import Process
from dtype_conformance.targets.target import Target
from dtype_spec.errors import NoVerdictError
from manual import snippets

# It does FAULT when asked for the size of 8 elements, and is right otherwise.
PROGRAM = """
import json, os, sys, time
def send(**message):
    print(json.dumps(message), flush=True)
sys.stdin.readline()
send(protocol=1, operations={"nbytes": [], "from_a_later_release": []})
for line in sys.stdin:
    for call in json.loads(line)["calls"]:
        if call["args"]["count"] == 8:
            FAULT
        else:
            send(id=call["id"], result=(call["args"]["count"] + 7) // 8)
"""


def check(spec, program, timeout=None):
    target = Target("fake", "command", (sys.executable, "-S", "-c", program), timeout=timeout)
    with Process(target) as implementation:
        return Session(implementation, spec).report("size/bool1/n")


@pytest.mark.parametrize(
    ("fault", "verdict", "cause"),
    [
        ("print('hello', flush=True)", "crashed", "sent a malformed reply"),
        (r"os.write(1, b'\xff\n')", "crashed", "sent a malformed reply"),
        ("os.write(1, b'{\"id\": '); sys.exit(0)", "crashed", "left a truncated reply"),
        ("send(id=call['id'] + 1, result=1)", "crashed", "out of order"),
        ("send(id=call['id'], result='0' * 2**26)", "crashed", "over the limit of 64 MiB"),
        # The byte that is one too many comes together with the line's end.
        (r"os.write(1, b' ' * 2**26); os.write(1, b' \n')", "crashed", "over the limit of 64 MiB"),
        ("send(id=call['id'])", "crashed", "exactly one of"),
        ("sys.exit('no luck')", "crashed", "exited with status 1; its last output was: no luck"),
        ("os.abort()", "crashed", "killed by SIGABRT"),
        ("time.sleep(60)", "crashed", "no answer in 1 s"),
        ("send(id=call['id'], result=1.0)", "failed", "malformed result"),
        ("send(id=call['id'], error='broke')", "failed", "broke"),
        ("send(id=call['id'], refused='never')", "failed", "a refusal: never"),
    ],
)
def test_a_fault_is_named_and_costs_one_check(spec, fault, verdict, cause):
    report = check(spec, PROGRAM.replace("FAULT", fault), 1 if "sleep" in fault else None)
    results = {result.id: result for result in report.results}
    faulty = results.pop("size/bool1/n8")
    assert faulty.verdict == verdict
    assert cause in faulty.example.got
    assert [result.verdict for result in results.values()] == ["passed"] * 3


@pytest.mark.parametrize(
    ("greeting", "cause"),
    [
        ("Welcome!", "malformed greeting"),
        ('{"protocol": 2}', "speaks protocol 2, not 1"),
        ('{"protocol": 1, "error": "no GPU"}', "no GPU"),
        ('{"protocol": 1, "operations": {}}', "offers no operation"),
        ('{"protocol": 1, "operations": {"nbytes": []}, "timeout": 0}', "timeout"),
    ],
)
def test_a_bad_greeting_gives_no_verdict(spec, greeting, cause):
    with pytest.raises(NoVerdictError, match=cause):
        check(spec, f"input(); print({greeting!r})")


def test_the_documented_program_passes(cli, write):
    program = write("my masks.py", snippets("protocol.md", "python")[0])
    command = shlex.join([sys.executable, str(program)])
    run = cli("check", "--command", command, "-k", "size/bool1", report=True)
    assert run.status == 0
    assert run.verdicts()["size/bool1/huge-counts"] == "passed"


def test_a_program_that_is_not_there_gives_no_verdict(cli):
    run = cli("check", "--command", "./absent --flag")
    assert run.status == 2
    assert "could not be started: ./absent" in run.output
