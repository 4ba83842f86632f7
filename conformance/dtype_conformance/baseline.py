"""A baseline: the failures that are known, and the checks that must stay supported."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import msgspec
import tomli_w

from dtype_conformance.fingerprint import asks_the_same
from dtype_conformance.report import Report, Result
from dtype_conformance.reports.text import some
from dtype_spec.errors import NoVerdictError
from dtype_spec.files import read_toml

BASELINE_VERSION = 2
# What version 1 means by a known failure: the check may fail or crash in any way.
ANY_FAILURE = "any failure"

_PINNED = re.compile(r"(failed|crashed), \d+ of \d+ wrong, (\w+-\w+)")
_HEADER = """\
# A dtypeproof baseline. Say in `reason` why failures are accepted, and set `varies = true` if
# their answers change from run to run. `--update-baseline` keeps both, but not comments.
"""


class _Group(msgspec.Struct, forbid_unknown_fields=True):
    checks: dict[str, str] | list[str]  # version 1 has a list, which does not say how they fail
    reason: str = ""
    varies: bool = False


class _File(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    profile: str
    known: list[_Group] = []
    # Thousands of ids, so they are split at their last slash: the start, and the endings.
    passing: dict[str, str] = {}


class Known(NamedTuple):
    """A failure that is accepted."""

    reason: str = ""
    how: str = ANY_FAILURE  # or as `_how` words it
    varies: bool = False

    def accepts(self, result: Result) -> bool:
        if self.how == ANY_FAILURE:
            return True
        if self.varies or self.is_outdated(result):
            return result.verdict == "failed" or self.how.startswith("crashed")
        return self.how == _how(result)

    def is_outdated(self, result: Result) -> bool:
        """Whether the check has had its inputs changed since it was pinned."""
        pinned = _PINNED.fullmatch(self.how)
        return pinned is not None and not asks_the_same(pinned[2], result.fingerprint)


@dataclass
class Baseline:
    profile: str
    known: dict[str, Known] = field(default_factory=dict)
    passing: set[str] = field(default_factory=set)

    def problem(self, result: Result) -> str | None:
        """How this result departs from the baseline, if it does."""
        known = self.known.get(result.id)
        if result.is_failure:
            if known is None:
                return "new failure"
            return None if known.accepts(result) else "known failure that now fails differently"
        if not result.judged:
            return None
        if result.verdict == "unsupported":
            return "lost support" if known or result.id in self.passing else None
        return "known failure that now passes" if known and not known.varies else None

    def problems(self, report: Report) -> dict[str, str]:
        """The departures, by check."""
        problems = {r.id: problem for r in report.results if (problem := self.problem(r))}
        return problems | dict.fromkeys(report.not_run, "not run")

    def reasons(self, report: Report) -> dict[str, str]:
        """The reason for each failure of the report that is accepted."""
        accepted = [r for r in report.results if r.is_failure and not self.problem(r)]
        return {result.id: self.known[result.id].reason for result in accepted}

    def notes(self, report: Report, complete: bool) -> list[str]:
        """What the baseline cannot hold the run to. A `complete` run had no `-k`."""
        checks = [*report.not_run, *(result.id for result in report.results)]
        notes = self.dropped_note(checks) if complete else []
        failures = [r for r in report.results if r.is_failure and r.id in self.known]
        if changed := [r.id for r in failures if self.known[r.id].is_outdated(r)]:
            notes.append(f"these checks have changed, so update the baseline: {some(changed)}")
        return notes

    def dropped_note(self, checks: Iterable[str]) -> list[str]:
        """A later release may drop a check, which is no fault of the implementation."""
        gone = sorted({*self.known, *self.passing}.difference(checks))
        return [f"the baseline lists what is no longer a check: {some(gone)}"] if gone else []

    def require_profile(self, profile: str, path: Path) -> None:
        if profile not in (self.profile, self.profile.lower()):
            raise NoVerdictError(f"{path} is a baseline for profile {self.profile}, not {profile}")


def read_baseline(path: Path) -> Baseline:
    if not path.exists():
        raise NoVerdictError(f"{path}: no such baseline. --update-baseline writes one.")
    file = read_toml(path, _File, BASELINE_VERSION)
    known = {}
    for group in file.known:
        for check in group.checks:
            how = group.checks[check] if isinstance(group.checks, dict) else ANY_FAILURE
            if how != ANY_FAILURE and not _PINNED.fullmatch(how):
                raise NoVerdictError(
                    f"{path}: {check}: {how!r} is not how a check fails. "
                    "To accept answers that vary, set `varies = true` beside the reason."
                )
            known[check] = Known(group.reason, how, group.varies)
    passing = {start + end for start, ends in file.passing.items() for end in ends.split()}
    return Baseline(file.profile, known, passing)


def updated(old: Baseline, report: Report, complete: bool) -> Baseline:
    """The baseline that this report meets. A partial run leaves the other checks as they were."""
    stale = {*old.known, *old.passing} if complete else {r.id for r in report.results}
    new = Baseline(
        report.profile,
        known={check: known for check, known in old.known.items() if check not in stale},
        passing=old.passing - stale,
    )
    for result in report.results:
        known = old.known.get(result.id, Known())
        if known.varies and result.judged and not old.problem(result):
            new.known[result.id] = known
        elif result.is_failure:
            new.known[result.id] = known._replace(how=_how(result))
        elif result.verdict == "passed":
            new.passing.add(result.id)
    return new


def baseline_text(baseline: Baseline) -> str:
    groups: dict[tuple[str, bool], dict[str, str]] = defaultdict(dict)
    for check, known in sorted(baseline.known.items()):
        groups[known.reason, known.varies][check] = known.how
    by_start = defaultdict(list)
    for check in sorted(baseline.passing):
        cut = check.rstrip("/").rfind("/") + 1
        by_start[check[:cut]].append(check[cut:])
    parts = [tomli_w.dumps({"version": BASELINE_VERSION, "profile": baseline.profile})]
    for (reason, varies), checks in groups.items():
        # Given all at once, short groups would be written inline, where they are hard to edit.
        parts.append("[[known]]\n" + tomli_w.dumps({"reason": reason, "varies": varies}))
        parts.append(tomli_w.dumps({"known": {"checks": checks}}))
    passing = {start: " ".join(ends) for start, ends in by_start.items()}
    return _HEADER + "\n".join([*parts, tomli_w.dumps({"passing": passing})])


def _how(result: Result) -> str:
    return f"{result.verdict}, {result.wrong} of {result.inputs} wrong, {result.fingerprint}"
