"""A baseline: the failures that are known, and the checks that must stay supported."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import tomli_w

from dtype_conformance.report import Report, Result
from dtype_spec.errors import NoVerdictError
from dtype_spec.files import read_toml

BASELINE_VERSION = 1

_HEADER = """\
# A dtypeproof baseline. Say in `reason` why failures are accepted: `--update-baseline` keeps
# the reasons, but not comments.
"""


class _Known(msgspec.Struct, forbid_unknown_fields=True):
    checks: list[str]
    reason: str = ""


class _File(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    profile: str
    known: list[_Known] = []
    # Thousands of ids, so they are split at their last slash: the start, and the endings.
    passing: dict[str, str] = {}


@dataclass
class Baseline:
    profile: str
    known: dict[str, str] = field(default_factory=dict)  # a reason for each failing check
    passing: set[str] = field(default_factory=set)

    def problem(self, result: Result) -> str | None:
        """How this result departs from the baseline, if it does."""
        if result.is_failure:
            return None if result.id in self.known else "new failure"
        if result.verdict == "unsupported":
            return "lost support" if result.id in self.known or result.id in self.passing else None
        return "known failure that now passes" if result.id in self.known else None

    def problems(self, report: Report, complete: bool) -> dict[str, str]:
        """The departures by check. A `complete` run must have a result for every listed check."""
        problems = {r.id: problem for r in report.results if (problem := self.problem(r))}
        missing = {*self.known, *self.passing} - {r.id for r in report.results} if complete else ()
        return (
            problems
            | dict.fromkeys(sorted(missing), "listed, but no longer a check")
            | dict.fromkeys(report.not_run, "not run")
        )

    def require_profile(self, profile: str, path: Path) -> None:
        if profile not in (self.profile, self.profile.lower()):
            raise NoVerdictError(f"{path} is a baseline for profile {self.profile}, not {profile}")


def read_baseline(path: Path) -> Baseline:
    if not path.exists():
        raise NoVerdictError(f"{path}: no such baseline. --update-baseline writes one.")
    file = read_toml(path, _File, BASELINE_VERSION)
    return Baseline(
        file.profile,
        known={check: group.reason for group in file.known for check in group.checks},
        passing={start + end for start, ends in file.passing.items() for end in ends.split()},
    )


def updated(old: Baseline, report: Report, complete: bool) -> Baseline | None:
    """The baseline that this report meets, or None if checks were given up.

    A partial run leaves the other checks as they were.
    """
    if report.not_run:
        return None
    stale = {*old.known, *old.passing} if complete else {r.id for r in report.results}
    return Baseline(
        report.profile,
        known={check: reason for check, reason in old.known.items() if check not in stale}
        | {r.id: old.known.get(r.id, "") for r in report.results if r.is_failure},
        passing=old.passing - stale | {r.id for r in report.results if r.verdict == "passed"},
    )


def baseline_text(baseline: Baseline) -> str:
    by_reason, by_start = defaultdict(list), defaultdict(list)
    for check, reason in sorted(baseline.known.items()):
        by_reason[reason].append(check)
    for check in sorted(baseline.passing):
        cut = check.rstrip("/").rfind("/") + 1
        by_start[check[:cut]].append(check[cut:])
    known = [{"reason": reason, "checks": checks} for reason, checks in by_reason.items()]
    passing = {start: " ".join(ends) for start, ends in by_start.items()}
    head = {"version": BASELINE_VERSION, "profile": baseline.profile}
    return _HEADER + tomli_w.dumps(head | {"known": known, "passing": passing})
