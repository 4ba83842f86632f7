"""A report as Markdown, for a CI summary or an issue. Users' text stays text."""

import re
from collections.abc import Sequence

from dtype_conformance.display.console import printable
from dtype_conformance.finding.finding import Finding
from dtype_conformance.reports.report import Report
from dtype_conformance.reports.run import RuleText
from dtype_conformance.reports.wording import details

_AS_CODE = "call", "input", "expected", "got", "rerun"
# GitHub takes 65,536 characters in an issue. Past this, a finding is only listed.
_ROOM_FOR_DETAILS = 50_000


class Prose(str):
    """A sentence of our own, in which a name between backticks is code."""


def report_markdown(report: Report, command: Sequence[str] = ()) -> str:
    """`command` reruns a check when `-k` is added."""
    counts = ", ".join(f"{count} {verdict}" for verdict, count in report.summary.items())
    machine = f"{report.environment['system']} on {report.environment['machine']}"
    if instruction_sets := report.environment.get("instruction_sets"):
        machine += f" ({instruction_sets})"
    parts = [
        f"## {escaped(f'{report.library or report.target} {report.headline}')}",
        f"Checks: {counts}. From dtypeproof {report.environment['dtypeproof']}, {machine}.",
        *(f"Note: {escaped(Prose(note))}" for note in report.notes),
    ]
    for result in report.results:
        problem = result.departure or (result.unmet and f"required, but {result.unmet}")
        if problem and not result.is_failure:
            parts.append(f"- {code(result.id)}: {escaped(problem)}")
    new = report.new_findings
    if report.findings:
        rows = [
            [
                f.severity,
                Prose(f.title if f in new else f"{f.title} (known to the baseline)"),
                f.reach,
            ]
            for f in report.findings
        ]
        parts.append(table(["severity", "fault", "reach"], rows))
    for finding in new:
        if sum(map(len, parts)) < _ROOM_FOR_DETAILS:
            parts.append(finding_markdown(finding, report.rules[finding.rule], command))
    return "\n\n".join(parts) + "\n"


def finding_markdown(finding: Finding, rule: RuleText, command: Sequence[str] = ()) -> str:
    lines = [f"### {escaped(Prose(finding.title))}", "", f"- **Severity:** {finding.severity}"]
    for label, text in details(finding, rule, command):
        if label == "like" and text:  # an address from our own catalogue
            lines.append(f"- **Like:** <{text}>")
        elif text:
            shown = code(text) if label in _AS_CODE else escaped(Prose(text))
            lines.append(f"- **{label.capitalize()}:** {shown}")
    if finding.reproduction:
        fence = _ticks_around(finding.reproduction, at_least=3)
        lines += ["", fence + finding.language, finding.reproduction, fence]
    return "\n".join(lines)


def table(head: Sequence[str], body: Sequence[Sequence[str]]) -> str:
    first, *rest = ([_cell(text) for text in row] for row in (head, *body))
    return "\n".join(f"| {' | '.join(row)} |" for row in (first, ["---"] * len(first), *rest))


def escaped(text: str) -> str:
    pieces = [printable(text)]
    if isinstance(text, Prose):
        pieces = re.split(r"(`\w+`)", printable(text))
    # An underscore inside a word means nothing, and dtypes are full of them.
    markup = r"[\\`*\[\]<>|&~$@#]|:(?! )|(?<![^\W_])_|_(?![^\W_])"
    pieces[::2] = [re.sub(markup, r"\\\g<0>", piece) for piece in pieces[::2]]
    return "".join(pieces)


def code(text: str) -> str:
    ticks = _ticks_around(text, at_least=1)
    space = " " if "`" in text else ""
    return f"{ticks}{space}{printable(text)}{space}{ticks}"


def _ticks_around(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])


def _cell(text: str) -> str:
    return f"**{text}**" if re.fullmatch(r"✗ \d+ of \d+", text) else escaped(text)
