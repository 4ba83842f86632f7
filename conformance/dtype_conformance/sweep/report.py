"""The report of a sweep, which is also its checkpoint, and the merging of shards' reports."""

from collections.abc import Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from dtype_conformance.finding.finding import Finding, worst_first
from dtype_conformance.reports.run import RuleText
from dtype_conformance.sweep.loaded import require_same_code
from dtype_conformance.sweep.process import Crash
from dtype_conformance.sweep.steps import input_count
from dtype_conformance.sweep.tally import Span, Tally, WrongRange, missing, size
from dtype_spec.defined import Tables, define, is_dtype
from dtype_spec.errors import NoVerdictError

SWEEP_SCHEMA = 1
MAX_REPORT_BYTES = 16 * 2**20

Verdict = Literal["passed", "failed", "crashed", "unspecified", "incomplete"]


class Swept(Struct, frozen=True, omit_defaults=True):
    """What was swept. Two reports are of one sweep if they agree on all of it."""

    target: str
    library: str
    digest: str
    profile: str
    cast: tuple[str, str]
    options: dict[str, str]
    judged_by: dict[str, str]  # the rule for each kind of input that has one
    dtypeproof: str
    machine: str
    defined: Tables = {}  # so that reports can be merged without the spec file


class Range(Struct, frozen=True):
    """`wrong` of the inputs from `first` to `last` are wrong. The example is `first`."""

    first: int
    last: int
    wrong: int
    expected: int
    got: int
    rule: str
    diagnosis: str = ""


class SweepReport(Struct, frozen=True, kw_only=True):
    schema: int = SWEEP_SCHEMA
    verdict: Verdict = "incomplete"
    checked: int = 0
    mismatches: int = 0
    unspecified: int = 0
    swept: Swept
    shard: tuple[int, int]
    findings: list[Finding] = []  # from a sample of the wrong inputs
    covered: list[Span] = []
    by_rule: dict[str, int] = {}
    ranges: list[Range] = []
    slack: int = 0
    crash: Crash | None = None
    conventions: dict[str, str]
    rules: dict[str, RuleText]
    environment: dict[str, str]
    loaded: dict[str, str] = {}

    @property
    def scope(self) -> Span:
        """The inputs of its shard."""
        (index, shards), inputs = self.shard, input_count(self.swept.cast[0])
        return inputs * (index - 1) // shards, inputs * index // shards

    @property
    def gaps(self) -> list[Span]:
        return missing(self.scope, self.covered)

    @property
    def tally(self) -> Tally:
        ranges = [WrongRange(r.first, r.last, r.wrong, r.got) for r in self.ranges]
        return Tally(
            self.covered,
            self.checked,
            self.unspecified,
            self.by_rule,
            ranges,
            self.slack,
            self.loaded,
        )

    def having(
        self, tally: Tally, ranges: list[Range], crash: Crash | None, findings: list[Finding]
    ) -> "SweepReport":
        """A copy of this report, with these results and the verdict that follows from them."""
        verdict: Verdict
        if crash:
            verdict = "crashed"
        elif tally.mismatches:
            verdict = "failed"
        elif missing(self.scope, tally.covered):
            verdict = "incomplete"
        else:
            verdict = "passed" if tally.checked else "unspecified"
        return msgspec.structs.replace(
            self,
            verdict=verdict,
            checked=tally.checked,
            mismatches=tally.mismatches,
            unspecified=tally.unspecified,
            covered=tally.covered,
            by_rule=tally.by_rule,
            ranges=ranges,
            slack=tally.slack,
            crash=crash,
            findings=findings,
            loaded=tally.loaded,
        )


def read_report(path: Path) -> SweepReport:
    try:
        if path.stat().st_size > MAX_REPORT_BYTES:
            raise ValueError(f"it is over {MAX_REPORT_BYTES // 2**20} MiB")
        raw = msgspec.json.decode(path.read_text("utf-8-sig"), type=dict)
        if raw.get("schema") != SWEEP_SCHEMA:
            raise ValueError(f"its schema is {raw.get('schema')}, not {SWEEP_SCHEMA}")
        report = msgspec.convert(raw, SweepReport)
        define(report.swept.defined)
        if not _adds_up(report):
            raise ValueError("its counts do not add up")
    except OSError as error:
        raise NoVerdictError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, TypeError, msgspec.DecodeError) as error:
        raise NoVerdictError(f"{path} is not the report of a sweep: {error}") from None
    return report


def _adds_up(report: SweepReport) -> bool:
    if not (all(map(is_dtype, report.swept.cast)) and 1 <= report.shard[0] <= report.shard[1]):
        return False
    edges = [report.scope[0], *(edge for span in report.covered for edge in span), report.scope[1]]
    return (
        edges == sorted(edges)
        and size(report.covered) == report.checked + report.unspecified
        and report.mismatches == sum(report.by_rule.values())
        and report.mismatches == sum(r.wrong for r in report.ranges)
        and {*report.by_rule, *(r.rule for r in report.ranges)} <= report.rules.keys()
    )


def difference(one: Swept, other: Swept) -> str | None:
    """In words, the first thing that two sweeps disagree on, or None."""
    for name in Swept.__struct_fields__:
        ours, theirs = getattr(one, name), getattr(other, name)
        if ours != theirs:
            what = "the digest of the target's file" if name == "digest" else f"the {name}"
            return f"{what} is {ours!r} in one and {theirs!r} in the other"
    return None


def merge(paths: Sequence[Path]) -> SweepReport:
    """The report of a whole sweep, from reports that cover each input once, or show a fault."""
    reports = [(path, read_report(path)) for path in paths]
    first_path, first = reports[0]
    for path, report in reports:
        if why := difference(first.swept, report.swept):
            raise NoVerdictError(f"{first_path} and {path} are of different sweeps: {why}")
    for (path, report), (other_path, other) in combinations(reports, 2):
        require_same_code(report.loaded, other.loaded, f"between {path} and {other_path}")
        for ours, theirs in product(report.covered, other.covered):
            start, end = max(ours[0], theirs[0]), min(ours[1], theirs[1])
            if start < end:
                raise NoVerdictError(
                    f"{path} and {other_path} overlap: both cover {_span_text((start, end))}"
                )
    whole = msgspec.structs.replace(first, shard=(1, 1))
    tally = sum((report.tally for _, report in reports), Tally())
    parts = {part.first: part for _, report in reports for part in report.ranges}
    ranges = [_joined(found, parts) for found in tally.ranges]
    crash = next((report.crash for _, report in reports if report.crash), None)
    findings: dict[str, Finding] = {}
    for _, report in reports:
        for finding in report.findings:
            findings.setdefault(finding.title, finding)
    whole = whole.having(tally, ranges, crash, worst_first(findings.values()))
    if whole.verdict == "incomplete":
        unfinished = [f" {p} is {r.verdict}." for p, r in reports if r.gaps]
        raise NoVerdictError(
            f"there is a gap: no report covers {_span_text(whole.gaps[0])}.{''.join(unfinished)}"
        )
    return whole


def _joined(found: WrongRange, parts: dict[int, Range]) -> Range:
    """A range takes its example from its first part, and its diagnosis from its largest."""
    within = [part for part in parts.values() if found.first <= part.first <= found.last]
    diagnosis = max(within, key=lambda part: part.wrong).diagnosis
    return msgspec.structs.replace(
        parts[found.first], last=found.last, wrong=found.wrong, diagnosis=diagnosis
    )


def _span_text(span: Span) -> str:
    return f"the inputs 0x{span[0]:X} to 0x{span[1] - 1:X}"
