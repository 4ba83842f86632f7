"""What every output says of a finding, as labelled lines. An empty one is to be left out."""

import shlex
from collections.abc import Sequence

from dtype_conformance.finding.finding import Finding
from dtype_conformance.reports.run import RuleText

_BRIEF_CHARACTERS = 86


def details(finding: Finding, rule: RuleText, command: Sequence[str] = ()) -> list[tuple[str, str]]:
    """`command` reruns a check when `-k` is added."""
    example = finding.example
    return [
        ("call", finding.subject),
        ("input", example.input),
        ("expected", example.expected),
        ("got", example.got),
        ("note", example.note),
        ("reach", finding.reach),
        ("seen", finding.description),
        ("rule", f"{finding.rule}: {rule.text}"),
        ("source", rule.source),
        ("usual fix", finding.fix),
        ("like", finding.public_bug),
        ("rerun", shlex.join([*command, "-k", finding.checks[0]]) if command else ""),
    ]


def in_brief(finding: Finding) -> list[tuple[str, str]]:
    """Each line fits a terminal of 100 columns."""
    example = finding.example
    outcome = f"{example.got}, not {example.expected}"
    rows = [
        ("input", f"{finding.subject}: {example.input}"),
        ("got", example.got if finding.severity == "crash" else outcome),
        ("reach", finding.reach),
    ]
    return [(label, _cut(text)) for label, text in rows]


def _cut(text: str) -> str:
    return text if len(text) <= _BRIEF_CHARACTERS else text[: _BRIEF_CHARACTERS - 3] + "..."
