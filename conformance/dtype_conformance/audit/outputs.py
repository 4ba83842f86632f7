"""An audit as JUnit XML, as Markdown and as an HTML page."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from dtype_conformance.audit.pairing.names import kind_of, layer_of
from dtype_conformance.audit.report import AuditReport, TensorResult, by_dtype, percent
from dtype_conformance.display.console import printable
from dtype_conformance.reports import junit, markdown
from dtype_conformance.reports.html import render_page
from dtype_conformance.reports.standing import Standing

# The ratios of error to expected error at the foot and at the top of a chart, as powers of two.
_LOWEST, _HIGHEST = -2, 4


def audit_junit(report: AuditReport) -> str:
    failures = defaultdict(list)
    for finding in report.findings:
        for name in finding.tensors or ["structure"]:
            failures[name].append(finding)
    cases = []
    results = {tensor.name: tensor for tensor in report.tensors}
    for name in dict.fromkeys([*results, *failures]):
        how, text = Standing("passed", ""), ""
        if own := failures.get(name):
            how = Standing("failure", ". ".join(finding.title for finding in own))
            lines = (f"{label}: {said}" for f in own for label, said in f.details() if said)
            text = "\n".join(map(printable, lines))
        elif results[name].status != "passed":
            how = Standing("skipped", results[name].status)
        cases.append(junit.case_element("dtypeproof.audit", name, how, text))
    facts = {"schema": report.schema, "source": report.source or "", **report.environment}
    return junit.suite_text(f"audit of {report.file}", cases, facts, report.notes)


def audit_markdown(report: AuditReport) -> str:
    parts = [f"## {markdown.escaped(f'{report.file} {report.headline}')}"]
    for finding in report.findings:
        lines = [f"### {finding.title}", "", f"- **Severity:** {finding.severity}"]
        for label, text in finding.details(most_names=20):
            if text:
                lines.append(f"- **{label.capitalize()}:** {markdown.escaped(text)}")
        parts.append("\n".join(lines))
    if report.tensors:
        parts.append(markdown.table(["dtype", "tensors", "against the source"], by_dtype(report)))
    parts += [f"Note: {markdown.escaped(note)}" for note in report.notes]
    return "\n\n".join(parts) + "\n"


class _Point(NamedTuple):
    tensor: TensorResult
    anchor: int  # its place in the table
    across: float  # from 0 at the left to 1
    up: float  # from 0 at the foot to 1


class _Chart(NamedTuple):
    kind: str
    first_layer: int | None
    last_layer: int
    points: list[_Point]


def audit_page(report: AuditReport) -> str:
    return render_page(
        __package__,
        "audit.html",
        report=report,
        dtypes=by_dtype(report),
        charts=list(_charts(report)),
        ticks=[(f"{2.0**power:g}", _height(2.0**power)) for power in (_LOWEST, 0, 2, _HIGHEST)],
        percent=percent,
    )


def _charts(report: AuditReport) -> Iterator[_Chart]:
    """One for each kind of tensor that has an error, with its layers from left to right."""
    kinds = defaultdict(list)
    for anchor, tensor in enumerate(report.tensors):
        if tensor.sources:
            kinds[kind_of(tensor.name)].append((anchor, tensor))
    for kind, own in kinds.items():
        if not any(tensor.error or tensor.status == "failed" for _, tensor in own):
            continue
        layers = [layer_of(tensor.name) for _, tensor in own]
        first, last = (end(layer or 0 for layer in layers) for end in (min, max))
        points = []
        for (anchor, tensor), layer in zip(own, layers, strict=True):
            across = ((layer or 0) - first + 0.5) / (last - first + 1)
            points.append(_Point(tensor, anchor, across, _height(_ratio(tensor))))
        yield _Chart(kind, None if None in layers else first, last, points)


def _ratio(tensor: TensorResult) -> float:
    if tensor.error and tensor.expected:
        return tensor.error / tensor.expected
    return math.inf if tensor.status == "failed" and tensor.error != 0 else 0


def _height(ratio: float) -> float:
    power = math.log2(min(max(ratio, 2.0**_LOWEST), 2.0**_HIGHEST))
    return (power - _LOWEST) / (_HIGHEST - _LOWEST)
