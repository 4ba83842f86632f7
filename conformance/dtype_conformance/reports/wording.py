"""What every output says of a finding, as labelled lines. An empty one is to be left out."""

import shlex
from collections.abc import Sequence

from dtype_conformance.finding.finding import Finding
from dtype_conformance.reports.run import RuleText
from dtype_spec.operations import OPERATIONS

_BRIEF_CHARACTERS = 86


def details(finding: Finding, rule: RuleText, command: Sequence[str] = ()) -> list[tuple[str, str]]:
    """`command` reruns a check when `-k` is added."""
    example = finding.example
    return [
        ("call", finding.subject),
        ("note", example.note),
        ("input", example.input),
        ("expected", example.expected),
        ("got", example.got),
        ("reach", finding.reach),
        ("seen", finding.description),
        ("rule", f"{finding.rule}: {rule.text}"),
        ("source", rule.source),
        ("usual fix", finding.fix),
        ("like", finding.public_bug),
        ("rerun", shlex.join([*command, "-k", finding.checks[0]]) if command else ""),
    ]


def in_brief(finding: Finding) -> list[tuple[str, str]]:
    """The note on the first wrong element if there is one, which is never cut, or else the call."""
    example = finding.example
    operation = OPERATIONS.get(finding.subject)
    if example.note and operation and not operation.elementwise and finding.severity != "crash":
        rows = [("call", _cut(f"{finding.subject}: {example.input}")), ("note", example.note)]
    else:
        rows = [
            ("input", _cut(f"{finding.subject}: {example.input}")),
            ("expected", "" if finding.severity == "crash" else _cut(example.expected)),
            ("got", _cut(example.got)),
        ]
    return [*rows, ("reach", _cut(finding.reach))]


def _cut(text: str) -> str:
    return text if len(text) <= _BRIEF_CHARACTERS else text[: _BRIEF_CHARACTERS - 3] + "..."
