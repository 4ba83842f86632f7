import codecs
import json
from pathlib import Path

import msgspec
import pytest
from markdown_it import MarkdownIt

from dtype_conformance.reports import differences
from dtype_conformance.reports.comparison import comparison_markdown
from dtype_conformance.reports.matrix import Column, build_matrix
from dtype_conformance.reports.saved import read_report
from dtype_spec.errors import NoVerdictError
from in_process_cli import invoke

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAMPLE = FIXTURES / "formats" / "check-report-1.json"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The paths of the reports of the careful and the careless adapter."""
    paths = [tmp_path_factory.mktemp("saved") / f"{name}.json" for name in ("careful", "careless")]
    for path in paths:
        invoke("check", FIXTURES / f"{path.stem}.py", "-k", "from-float32", "--json", path)
    return paths


def status(*words):
    return invoke("compare", *words).exit_code


def refusal(*words):
    done = invoke("compare", *words)
    assert done.exit_code == 2, done.output
    return done.output


def test_the_matrix_counts_each_judged_check_once(saved):
    columns = [Column(path.stem, read_report(path)) for path in saved]
    casts = build_matrix(columns)["casts"]
    assert list(casts) == ["bfloat16", "float8_e4m3fn", "uint8"]
    for index, (_, report, *_) in enumerate(columns):
        assert sum(row[index].passed for row in casts.values()) == report.summary["passed"]
    assert [bool(cell.failures) for cell in casts["bfloat16"]] == [False, True]
    assert len(casts["bfloat16"][1].failures) == columns[1].report.summary["failed"]


def test_where_both_conform_and_disagree(saved):
    exit_code, output, _ = invoke("compare", *saved)
    assert exit_code == 1
    careful, careless = (str(FIXTURES / f"{path.stem}.py") for path in saved)
    assert f"overflow in float8_e4m3fn\n  {careful}: does not saturate\n" in output
    assert f"0xBF800000 (-1.0)\n  {careful}: 255\n  {careless}: 0\n" in output
    disagreements = output.partition("still disagree")[2].partition("WRONG")[0]
    assert "bfloat16" not in disagreements


def test_a_report_does_not_disagree_with_itself(saved):
    reports = [read_report(saved[1])] * 2
    assert not differences.disagreements(reports)
    assert [row.differs for row in differences.conventions(reports)] == [False]


@pytest.mark.parametrize(
    ("one", "other", "differ"),
    [
        ("0x7FC0 (nan)", "0xFFC1 (nan)", False),
        ("0xFF (-1)", "0xF (-1)", False),
        ("a refusal: no", "a refusal: never", False),
        ("0x00 (0.0)", "0x80 (-0.0)", True),
        ("a refusal", "0x00 (0)", True),
    ],
)
def test_only_a_difference_in_meaning_counts(saved, one, other, differ):
    reports = [read_report(saved[0]) for _ in range(2)]
    for report, got in zip(reports, (one, other), strict=True):
        next(r for r in report.results if r.verdict == "unspecified").example.got = got
    assert bool(differences.disagreements(reports)) == differ


def test_a_convention_with_exceptions_is_a_failure_and_no_disagreement():
    assert not differences.Row("", ["saturates", "saturates, with exceptions", ""]).differs


def test_a_live_target_beside_a_saved_report(saved, tmp_path):
    markdown = tmp_path / "summary.md"
    assert status("reference", saved[1], "-k", "nan/bf16/from-fp32", "--markdown", markdown) == 1
    assert "| bfloat16 | ✓ 3 | **✗ 3 of 3** |" in markdown.read_text("utf-8")
    assert status(*saved, "-k", "float8_e4m3fn") == 0


def test_nothing_checked_is_no_verdict_and_an_incomplete_run_does_not_conform(saved, tmp_path):
    assert "nothing was checked" in refusal(saved[0], "-k", "int4")
    path = tmp_path / "partial.json"
    path.write_text(json.dumps(json.loads(saved[0].read_text()) | {"not_run": ["a/b"]}))
    assert status(path) == 1


def test_two_reports_of_one_target_go_by_their_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old é.JSON").write_bytes(SAMPLE.read_text("utf-8").encode("utf-16"))
    Path("new.json").write_bytes(codecs.BOM_UTF8 + SAMPLE.read_bytes().replace(b"\n", b"\r\n"))
    done = invoke("compare", "old é.JSON", "new.json")
    assert done.exit_code == 1
    assert done.stdout.splitlines()[0].split()[1:] == ["old", "é.JSON", "new.json"]


@pytest.mark.parametrize(
    ("change", "message"),
    [({"schema": 2}, "only"), ({"rules": {}}, "lacks its rule"), ({"results": 3}, "results")],
)
def test_a_file_that_is_no_report_is_named(tmp_path, change, message):
    path = tmp_path / "bad.json"
    path.write_text(json.dumps(json.loads(SAMPLE.read_text()) | change))
    with pytest.raises(NoVerdictError, match=f"bad.json is not a report.*{message}"):
        read_report(path)


def test_bad_names_are_refused_before_any_run(write):
    for name, message in [
        ("absent.json", "cannot read"),
        (str(write("cut.json", '{"schema": 1, ')), "not a report"),
        ("numpyy", "Did you mean 'numpy'"),
    ]:
        assert message in refusal(write("broken.py", "1 / 0"), name)
    assert "checked against standard, not onnx" in refusal(SAMPLE, "--profile", "onnx")


def test_text_stays_text_in_markdown():
    text = "a|b <img src=x> [c](d) *e* _f_ `g` ~~h~~ &amp; \\"
    report = msgspec.structs.replace(read_report(SAMPLE), library=text + "\n# i")
    markdown = comparison_markdown([Column(text, report)] * 2)
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    cells = [[(c.type, c.content) for c in token.children] for token in tokens if token.children]
    assert [("text", text)] in cells
    assert [("text", text + "\\n# i")] in cells
