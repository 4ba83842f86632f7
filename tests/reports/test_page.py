"""What the page says. tests/external/pages looks at it in a browser."""

from pathlib import Path

from dtype_conformance.reports.matrix import Column
from dtype_conformance.reports.page import report_page
from dtype_conformance.reports.saved import read_report

SAMPLE = Path(__file__).parents[1] / "fixtures" / "formats" / "check-report-1.json"


def test_a_stored_report_is_drawn_with_its_baseline_and_its_rerun_command():
    report = read_report(SAMPLE)
    (result,) = report.results
    check, result.known = result.id, "<i>soon"
    command = ["dtypeproof", "check", "my adapter.py"]
    page = report_page([Column("<b>mine", report, command)])
    assert "<title>&lt;b&gt;mine against profile standard" in page
    assert "a known failure: &lt;i&gt;soon" in page
    assert f"dtypeproof check &#39;my adapter.py&#39; -k {check}" in page
    assert "of a step from its upper neighbour" in page
