"""Where implementations part ways within what the standards permit or leave open."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dtype_conformance.area import area_of
from dtype_conformance.display.words import plural
from dtype_conformance.judging.result import Result
from dtype_conformance.planning.conventions import WITH_EXCEPTIONS
from dtype_conformance.reports.report import Report
from dtype_spec.calls import Call, Values
from dtype_spec.operations import OPERATIONS


class Row(NamedTuple):
    subject: str
    answers: list[str]  # one for each report, and empty where it has none

    @property
    def differs(self) -> bool:
        """Whether two differ that both conform here."""
        return len({a for a in self.answers if a and not a.endswith(WITH_EXCEPTIONS)}) > 1


class Disagreement(NamedTuple):
    rule: str
    text: str
    rows: list[Row]  # those that most implementations answered come first


class _Compared(NamedTuple):
    call: Call
    got: Values


def conventions(reports: Sequence[Report]) -> list[Row]:
    """What each follows where it has a choice. Dtypes for which all choose alike share a row."""
    subjects = defaultdict(list)
    for key in sorted({key for report in reports for key in report.conventions}):
        subject, _, option = key.rpartition(" ")
        subjects[option, tuple(r.conventions.get(key, "") for r in reports)].append(subject)
    return [
        Row(f"{option} in {', '.join(names)}", list(answers))
        for (option, answers), names in subjects.items()
    ]


def habits(reports: Sequence[Report]) -> list[Row]:
    """What each does in the casts for which no convention is laid down."""
    seen: dict[str, list[Counter[str]]] = defaultdict(lambda: [Counter() for _ in reports])
    for index, report in enumerate(reports):
        for result in report.results:
            if habit := _habit(result):
                seen[result.rule][index][habit] += 1
    return [Row(rule, [_tally(counts) for counts in seen[rule]]) for rule in sorted(seen)]


def disagreements(reports: Sequence[Report]) -> list[Disagreement]:
    """The inputs that are left open and got different answers, by rule."""
    answers: dict[str, list[str]] = defaultdict(lambda: [""] * len(reports))
    rules: dict[str, tuple[str, str]] = {}
    for index, report in enumerate(reports):
        for result in report.results:
            for question, answer in _observed(result):
                answers[question][index] = answer
                rules.setdefault(question, (result.rule, report.rules[result.rule].text))
    by_rule = defaultdict(list)
    for question, row in answers.items():
        if Row(question, row).differs:
            by_rule[rules[question]].append(Row(question, row))
    return [
        Disagreement(*rule, sorted(rows, key=lambda row: row.answers.count("")))
        for rule, rows in sorted(by_rule.items())
    ]


def same_inputs(reports: Sequence[Report]) -> list[Row]:
    """The whole answers to each call that is left open, where its area sets them side by side."""
    by_check: dict[str, dict[int, _Compared]] = defaultdict(dict)
    for index, report in enumerate(reports):
        for result in report.results:
            if compared := _compared_whole(result):
                by_check[result.id][index] = compared
    rows = []
    for own in by_check.values():
        call, _ = next(iter(own.values()))
        results = [compared.got for compared in own.values()]
        if len(own) > 1 and (described := area_of(call.op).side_by_side(call, results)):
            heading, words = described
            answers = dict(zip(own, words, strict=True))
            rows.append(Row(heading, [answers.get(index, "") for index in range(len(reports))]))
    return rows


def _compared_whole(result: Result) -> _Compared | None:
    if result.verdict != "unspecified" or result.op not in OPERATIONS or not result.example:
        return None
    operation = OPERATIONS[result.op]
    data = dict(result.example.call or {})
    if "got" not in data:
        return None
    del data["op"]
    got = data.pop("got")
    try:
        call = Call(result.op, operation.load_args(data))
        given = operation.load_result(got, call.args)
    except ValueError:  # another release saved the report
        return None
    return _Compared(call, given) if area_of(call.op).side_by_side(call, [given]) else None


def subject(result: Result) -> str:
    return result.subject.replace(" -> ", " to ")


def _observed(result: Result) -> Iterator[tuple[str, str]]:
    if result.verdict == "unspecified" and result.example and not _compared_whole(result):
        # Not by id: two profiles may leave one input open under different rules.
        yield f"{subject(result)}: {result.example.input}", _meaning(result.example.got)
    if habit := _habit(result):
        yield f"all of {result.id}", habit


def _habit(result: Result) -> str:
    """The convention that an open cast was seen to follow. A few inputs would fit several."""
    is_telling = result.verdict == "unspecified" and result.inputs > 16
    return result.detail.partition(": ")[2] if is_telling else ""


def _meaning(got: str) -> str:
    """An answer without what makes no difference: a NaN's bits, spare bits, an error's wording."""
    if got.startswith(("a refusal", "it ")):
        return "a refusal" if got.startswith("a") else "an error"
    return re.sub(r"0x[0-9A-F]+ \((.*?)\)", r"\1", got)


def _tally(counts: Counter[str]) -> str:
    if len(counts) == 1:
        return next(iter(counts))
    return "; ".join(f"{habit} ({plural(n, 'check')})" for habit, n in counts.most_common())
