"""Every output is drawn from the findings, and each finding's reproduction shows its fault."""

import json
import subprocess
import sys
import tomllib

import pytest

import program

THREE_FAULTS = """
    import os
    import numpy as np

    def nbytes(dtype, count):
        if dtype != "bool1":
            raise NotImplementedError
        return count // 8

    def element_bits(dtype):
        if dtype != "bool1":
            raise NotImplementedError
        os.abort()

    def cast(source, target, codes):
        if (source, target) != ("float32", "bfloat16"):
            raise NotImplementedError
        rounded = (codes.astype(np.int64) + 0x8000 >> 16).astype(np.uint16)
        return np.where(codes & 0x7FFFFFFF > 0x7F800000, np.uint16(0x7FC0), rounded)
    """
CAST = """
    import os
    import numpy as np

    def cast(source, target, codes):
        if (source, target) != ("float32", "bfloat16"):
            raise NotImplementedError
        out = (codes.astype(np.int64) + 0x7FFF + (codes >> 16 & 1) >> 16).astype(np.uint16)
        {}
        return out
    """
SOME = "-k", "size/bool1", "-k", "/bfloat16/"
GRID = "-k", "cast/nearest-even/bfloat16/from-float32"


def run(finding, folder):
    interpreter = {"python": sys.executable, "sh": "sh"}[finding["language"]]
    command = [interpreter, "-c", finding["reproduction"]]
    assert "import dtype" not in finding["reproduction"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_all_outputs_tell_the_same_findings_worst_first(cli, write, tmp_path):
    write("adapter.py", THREE_FAULTS)
    files = "--html", "r.html", "--markdown", "r.md", "--junit", "r.xml"
    done = cli("check", "adapter.py", *SOME, *files, report=True)
    findings = done.report["findings"]
    assert [finding["severity"] for finding in findings] == ["crash", "wrong", "rounding"]
    failed = {id_ for id_, verdict in done.verdicts().items() if verdict in ("failed", "crashed")}
    assert {check for finding in findings for check in finding["checks"]} == failed

    lines = done.output.splitlines()
    assert lines[0] == "adapter.py fails profile standard, with 3 faults"
    assert len(lines) <= 24
    (tmp_path / "saved.json").write_text(json.dumps(done.report))
    texts = [(tmp_path / name).read_text() for name in ("r.html", "r.md")]
    texts[0] = texts[0].replace("<code>", "`").replace("</code>", "`")
    for text in done.output, *texts, cli("compare", "saved.json").output:
        places = [text.index(finding["title"]) for finding in findings]
        assert places == sorted(places)
    verbose = cli("check", "adapter.py", *SOME, "-v").output
    for finding in findings:
        assert finding["reproduction"] in verbose
        assert finding["reproduction"] in texts[1]
        assert finding["title"] in (tmp_path / "r.xml").read_text()

    outputs = [run(finding, tmp_path) for finding in findings]
    assert [(done.returncode, done.stdout) for done in outputs] == [
        (-6, ""),
        (0, "0\n"),
        (0, "0x3f81\n"),
    ]


def test_a_baseline_groups_by_finding_and_keeps_reasons(cli, write):
    write("adapter.py", THREE_FAULTS)
    update = "check", "adapter.py", *SOME, "--baseline", "b.toml", "--update-baseline"
    findings = cli(*update, report=True).report["findings"]
    path = write("adapter.py", THREE_FAULTS).with_name("b.toml")
    path.write_text(path.read_text().replace('reason = ""', 'reason = "Ticket 7."', 1))
    cli(*update)
    groups = tomllib.loads(path.read_text())["known"]
    assert {g["finding"]: set(g["checks"]) for g in groups} == {
        f["title"]: set(f["checks"]) for f in findings
    }
    assert [group["reason"] for group in groups] == ["Ticket 7.", "", ""]


@pytest.mark.parametrize(
    ("fault", "status", "printed"),
    [
        ("out[codes == 0x3F818000] = 1", 0, "0x1\n"),
        ("out[40:41] = 1", 0, "0x1\n"),
        ("out[len(out) // 8 * 8 :] = 1 if len(out) > 8 else out[len(out) // 8 * 8 :]", 0, "0x1\n"),
        ("0x3F818000 in codes and os.abort()", -6, ""),
        ("assert 0x3F818000 not in codes", 1, ""),
    ],
)
def test_a_fault_in_a_long_array_is_shown_in_a_few_lines(
    cli, write, tmp_path, fault, status, printed
):
    write("my pkg/__init__.py", "")
    write("my pkg/it's mine.py", CAST.format(fault))
    [finding] = cli("check", "my pkg/it's mine.py", *GRID, report=True).report["findings"]
    done = run(finding, tmp_path)
    assert (done.returncode, done.stdout) == (status, printed), done.stderr
    assert len(finding["reproduction"]) < 800


def test_a_fault_that_does_not_come_again_has_no_reproduction(cli, write):
    once = "out[0] ^= not os.path.exists('seen'); open('seen', 'w').close()"
    [finding] = cli("check", write("a.py", CAST.format(once)), *GRID, report=True).report[
        "findings"
    ]
    assert (finding["fault"], finding["reproduction"]) == (None, "")


def test_a_program_gets_its_request_line(cli, write, tmp_path):
    command = program.command(write("a b.py", CAST.format("out[codes == 0x3F818000] = 1")))
    [finding] = cli("check", "--command", command, *GRID, report=True).report["findings"]
    assert json.loads(run(finding, tmp_path).stdout.splitlines()[1])["result"] == "0100"


def test_an_adapters_words_stay_text(cli, write, tmp_path):
    words = "```\\nprint('ran')\\n<img src=x> @someone [a](b)"
    source = f'LIBRARY = "{words}"\ndef nbytes(dtype, count): raise KeyboardError("{words}")'
    write("a.py", source.replace("KeyboardError", "OSError"))
    done = cli("check", "a.py", "-k", "size/bool1/n3", "--markdown", "r.md", report=True)
    heading, *lines = (tmp_path / "r.md").read_text().splitlines()
    assert r"\<img src=x\> \@someone \[a\](b)" in heading
    assert [line for line in lines if line.startswith("```")] == ["````python", "````"]
    assert run(done.report["findings"][0], tmp_path).stdout == ""


@pytest.mark.parametrize(
    ("fault", "severity"),
    [
        ("out[codes == 0x3F818000] -= 1", "rounding"),
        ("out[codes == 0x3F818000] -= 2", "wrong"),
        ("out[codes == 0x3F818000] ^= 0x8000", "wrong"),
        ("out[codes == 0x7F7F8000] -= 1", "rounding"),
        ("out[codes == 0x7F800000] -= 1", "wrong"),
        ("out[codes == 0x7F7F7FFF] = 0x7FC0", "wrong"),
    ],
)
def test_only_a_neighbouring_value_is_rounding(cli, write, fault, severity):
    rules = [
        word for r in ("nearest-even", "overflow") for word in ("-k", f"{r}/bfloat16/from-float32")
    ]
    report = cli("check", write("a.py", CAST.format(fault)), *rules, report=True).report
    assert [finding["severity"] for finding in report["findings"]] == [severity]
