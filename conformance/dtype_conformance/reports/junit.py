"""A report as JUnit XML, which holds a failure or an error exactly when `check` does not exit 0."""

from collections import Counter
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dtype_conformance.display.console import printable
from dtype_conformance.reports.report import Report
from dtype_conformance.reports.run import REPORT_SCHEMA
from dtype_conformance.reports.standing import Standing, failure_text, standing


def junit_text(report: Report, command: Sequence[str] = ()) -> str:
    """`command` reruns a check, given `-k`."""
    cases = list(_cases(report, command))
    tags = Counter(child.tag for case in cases for child in case)
    counts = {"tests": len(cases), "failures": tags["failure"], "errors": tags["error"]}
    name = f"{report.target} against profile {report.profile}"
    suite = _element("testsuite", name=name, **counts, skipped=tags["skipped"])
    facts = {"schema": REPORT_SCHEMA, "library": report.library, **report.environment}
    SubElement(suite, "properties").extend(
        [_element("property", name=k, value=v) for k, v in (facts | report.conventions).items()]
    )
    suite.extend(cases)
    if report.notes:
        SubElement(suite, "system-out").text = "\n".join(map(printable, report.notes))
    root = _element("testsuites", name="dtypeproof", **counts)
    root.append(suite)
    indent(root, " ")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _cases(report: Report, command: Sequence[str]) -> Iterator[Element]:
    for result in report.results:
        text = failure_text(result.id, report.findings, report.rules, command)
        yield _case(result.id, standing(result), text)
    for check in report.not_run:
        yield _case(check, Standing("error", "not run: it kept hanging or crashing"))
    if report.verdict == "nothing checked" and not any(r.is_red for r in report.results):
        yield _case("verdict", Standing("error", "nothing was checked"))


def _case(check: str, how: Standing, text: str = "") -> Element:
    # Servers know a test by these two names, so they come from the id alone.
    case = _element("testcase", classname=f"dtypeproof.{check.partition('/')[0]}", name=check)
    if how.kind != "passed":
        case.append(_element("skipped" if how.kind == "known" else how.kind, message=how.message))
        case[0].text = text or printable(how.message)  # some servers show only the text
    return case


def _element(tag: str, /, **attributes: object) -> Element:
    """XML cannot hold most control characters even as references, so they are spelled out."""
    return Element(tag, {name: printable(str(value)) for name, value in attributes.items()})
