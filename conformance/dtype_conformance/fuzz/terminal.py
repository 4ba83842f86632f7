"""What the fuzzer prints is a spec file as a whole: all but the cases is a comment."""

import shlex
from collections.abc import Sequence

from dtype_conformance.display.console import Console
from dtype_conformance.display.words import plural
from dtype_conformance.fuzz.case import case_text
from dtype_conformance.fuzz.search import Disagreement, Fuzzer


def print_disagreement(
    console: Console, fuzzer: Fuzzer, found: Disagreement, check_command: Sequence[str]
) -> None:
    check, result, _ = found.outcome
    example = result.example
    assert example is not None
    case_id, text = case_text(found, fuzzer.session)
    console.line()
    console.line((f"# {result.verdict.upper()} {result.rule}", "bold red"), f"  {result.subject}")
    earlier = "it came only after earlier calls, so this case alone may pass"
    for label, words in (
        ("input", example.input),
        ("expected", example.expected),
        ("got", example.got),
        ("note", example.note),
        ("note", "" if found.recurs else earlier),
        ("rule", check.rule.text),
        ("rerun", shlex.join([*check_command, "--spec", "FILE", "-k", case_id])),
    ):
        if words:
            console.line((f"#   {label:<10}", "dim"), words)
    for text_line in text.splitlines():
        console.line(text_line)


def print_summary(console: Console, fuzzer: Fuzzer, disagreements: int) -> None:
    console.line()
    if untried := len(fuzzer.topics) - len(fuzzer.tried):
        left = f"# {untried} of {len(fuzzer.topics)} topics had no full turn: give more --seconds."
        console.line((left, "yellow"))
    counts = f"{plural(fuzzer.inputs, 'input')} in {plural(fuzzer.calls, 'call')}"
    summary = f"# {plural(disagreements, 'disagreement')} on {counts}"
    console.line((summary, "bold red" if disagreements else "bold green"))
