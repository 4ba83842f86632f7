"""A report as JUnit XML, which holds a failure or an error exactly when `check` does not exit 0."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dtype_conformance.display.console import printable
from dtype_conformance.reports.report import Report
from dtype_conformance.reports.run import REPORT_SCHEMA
from dtype_conformance.reports.standing import Standing, failure_text, standing


def junit_text(report: Report, command: Sequence[str] = ()) -> str:
    """`command` reruns a check, given `-k`."""
    name = f"{report.target} against profile {report.profile}"
    facts = {"schema": REPORT_SCHEMA, "library": report.library, **report.environment}
    cases = list(_cases(report, command))
    return suite_text(name, cases, facts | report.conventions, report.notes)


def suite_text(
    name: str, cases: Sequence[Element], facts: Mapping[str, object], notes: Sequence[str]
) -> str:
    tags = Counter(child.tag for case in cases for child in case)
    counts = {"tests": len(cases), "failures": tags["failure"], "errors": tags["error"]}
    suite = _element("testsuite", name=name, **counts, skipped=tags["skipped"])
    SubElement(suite, "properties").extend(
        [_element("property", name=k, value=v) for k, v in facts.items()]
    )
    suite.extend(cases)
    if notes:
        SubElement(suite, "system-out").text = "\n".join(map(printable, notes))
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
    return case_element(f"dtypeproof.{check.partition('/')[0]}", check, how, text)


def case_element(classname: str, name: str, how: Standing, text: str) -> Element:
    case = _element("testcase", classname=classname, name=name)
    if how.kind != "passed":
        case.append(_element("skipped" if how.kind == "known" else how.kind, message=how.message))
        case[0].text = text or printable(how.message)  # some servers show only the text
    return case


def _element(tag: str, /, **attributes: object) -> Element:
    """XML cannot hold most control characters even as references, so they are spelled out."""
    return Element(tag, {name: printable(str(value)) for name, value in attributes.items()})
