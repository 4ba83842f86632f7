"""A baseline: the failures that are known, and the checks that must stay supported.

A known failure is pinned by its fingerprint, and any other way of failing is red. Random answers
are pinned by an estimate of their fault instead, and only a fault that is surely worse is red.

A baseline is meant to stay green while its implementation stays the same. So a known failure may
stand for another check too: for the same check in a shape that the baseline does not list,
and for a check in which the same random fault is only just large enough to show.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple, get_args

import msgspec

from dtype_conformance.display.words import some
from dtype_conformance.judging.estimates import ESTIMATE, Estimate, read_estimate
from dtype_conformance.judging.result import Result
from dtype_spec.errors import NoVerdictError
from dtype_spec.files import read_toml
from dtype_spec.schema import Shape

# Version 3 added estimates.
BASELINE_VERSION = 3
# What version 1 means by a known failure: the check may fail or crash in any way.
ANY_FAILURE = "any failure"

_PINNED = re.compile(rf"(failed|crashed), \d+ of \d+ wrong, (\w+-)\w+(; {ESTIMATE})?")
_HEADER = """\
# A dtypeproof baseline. Say in `reason` why failures are accepted, and set `varies = true` if
# their answers change from run to run. `--update-baseline` keeps both, but not comments.
"""


class _Group(msgspec.Struct, forbid_unknown_fields=True):
    checks: dict[str, str] | list[str]  # version 1 has a list, which does not say how they fail
    finding: str = ""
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
    finding: str = ""  # its title, which only groups the failures

    @property
    def is_crash(self) -> bool:
        return self.how.startswith("crashed")

    @property
    def estimate(self) -> Estimate | None:
        return read_estimate(self.how)

    @property
    def may_pass(self) -> bool:
        return self.varies or (self.estimate is not None and self.estimate.is_borderline)

    def accepts(self, result: Result) -> bool:
        if self.how == ANY_FAILURE:
            return True
        if self.varies or self.has_other_inputs(result):
            return result.verdict == "failed" or self.is_crash
        seen = read_estimate(result.fingerprint)
        if self.estimate and seen:
            return not seen.is_worse_than(self.estimate)
        return self.how == _how(result).partition(";")[0]

    def has_other_inputs(self, result: Result) -> bool:
        """Whether the check's inputs are not those that were pinned."""
        pinned = _PINNED.fullmatch(self.how)
        return pinned is not None and not result.fingerprint.startswith(pinned[2])


@dataclass
class Baseline:
    profile: str
    known: dict[str, Known] = field(default_factory=dict)
    passing: set[str] = field(default_factory=set)
    path: Path | None = field(default=None, compare=False)
    outdated: list[str] = field(default_factory=list)  # the changed checks that `mark` has met

    def mark(self, result: Result) -> None:
        """Record in the result how it stands against this baseline."""
        result.departure, result.known = self.departure(result), None
        if result.is_failure and not result.departure and (known := self.known_for(result)):
            result.known = known.reason
            if self._lacks_a_pin(result):
                self.outdated.append(result.id)

    def known_for(self, failure: Result) -> Known | None:
        """The known failure that this one is held to."""
        if failure.id in self.known:
            return self.known[failure.id]
        return self._without_its_shape(failure) or self._with_the_same_fault(failure)

    def _without_its_shape(self, failure: Result) -> Known | None:
        check = PurePosixPath(failure.id)
        if check.name not in get_args(Shape) or failure.id in self.passing:
            return None
        plain_checks = (str(parent) for parent in check.parents)
        known = next((self.known[plain] for plain in plain_checks if plain in self.known), None)
        # Nothing says how it fails in this shape.
        return known and known._replace(varies=True)

    def _with_the_same_fault(self, failure: Result) -> Known | None:
        """Of a borderline failure: one of its rule and its target dtype that is no smaller."""
        seen = read_estimate(failure.fingerprint)
        if seen is None or not seen.is_borderline:
            return None
        for check, known in self.known.items():
            is_related = check.startswith(f"{failure.rule}/{failure.dtypes[-1]}/")
            if is_related and known.estimate and not seen.is_worse_than(known.estimate):
                return known._replace(varies=True)
        return None

    def _lacks_a_pin(self, failure: Result) -> bool:
        """Whether an update would hold this accepted failure more closely."""
        known = self.known.get(failure.id)
        if known is None:
            return self._without_its_shape(failure) is not None
        if known.has_other_inputs(failure):
            return True
        is_random = read_estimate(failure.fingerprint) is not None
        return is_random and known.estimate is None and not known.varies

    def departure(self, result: Result) -> str | None:
        """How this result departs from the baseline, if it does."""
        if result.is_failure:
            known = self.known_for(result)
            if known is None:
                return "new failure"
            return None if known.accepts(result) else "known failure that now fails differently"
        if not result.judged:
            return None
        known = self.known.get(result.id)
        if result.verdict == "unsupported":
            # Whether a large call is made depends on the machine's speed.
            is_listed = known is not None or result.id in self.passing
            return "lost support" if is_listed and not result.is_spared else None
        return "known failure that now passes" if known and not known.may_pass else None

    def notes(self, all_checks: list[str]) -> list[str]:
        """What a later release has changed, which is no fault of the implementation."""
        notes = []
        if all_checks and (gone := sorted({*self.known, *self.passing}.difference(all_checks))):
            notes.append(f"the baseline lists what is no longer a check: {some(gone)}")
        if self.outdated:
            notes.append(
                f"these checks have changed, so update the baseline: {some(self.outdated)}"
            )
        return notes

    def require_profile(self, name: str) -> None:
        if name not in (self.profile, self.profile.lower()):
            raise NoVerdictError(
                f"{self.path} is a baseline for profile {self.profile}, not {name}"
            )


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
            known[check] = Known(group.reason, how, group.varies, group.finding)
    passing = {start + end for start, ends in file.passing.items() for end in ends.split()}
    return Baseline(file.profile, known, passing, path)


def updated(
    old: Baseline, results: list[Result], titles: dict[str, str], complete: bool
) -> Baseline:
    """The baseline that these results meet. A partial run leaves the other checks as they were.

    `titles` has, for each failure, those of its findings.
    """
    stale = {*old.known, *old.passing} if complete else {r.id for r in results}
    new = Baseline(
        old.profile,
        known={check: known for check, known in old.known.items() if check not in stale},
        passing=old.passing - stale,
    )
    for result in results:
        known = old.known.get(result.id, Known())
        if known.varies and result.judged and not old.departure(result):
            new.known[result.id] = known
        elif result.is_failure:
            reason = (old.known_for(result) or known).reason
            new.known[result.id] = Known(reason, _how(result), known.varies, titles[result.id])
        elif result.verdict == "passed":
            new.passing.add(result.id)
    return new


def baseline_text(baseline: Baseline) -> str:
    import tomli_w  # most runs write no baseline

    groups: dict[tuple[str, str, bool], dict[str, str]] = defaultdict(dict)
    for check, known in sorted(baseline.known.items()):
        groups[known.finding, known.reason, known.varies][check] = known.how
    by_start = defaultdict(list)
    for check in sorted(baseline.passing):
        cut = check.rstrip("/").rfind("/") + 1
        by_start[check[:cut]].append(check[cut:])
    parts = [tomli_w.dumps({"version": BASELINE_VERSION, "profile": baseline.profile})]
    for (finding, reason, varies), checks in sorted(groups.items()):
        # Given all at once, short groups would be written inline, where they are hard to edit.
        heading = {"finding": finding, "reason": reason, "varies": varies}
        parts.append("[[known]]\n" + tomli_w.dumps(heading))
        parts.append(tomli_w.dumps({"known": {"checks": checks}}))
    passing = {start: " ".join(ends) for start, ends in by_start.items()}
    return _HEADER + "\n".join([*parts, tomli_w.dumps({"passing": passing})])


def _how(result: Result) -> str:
    return f"{result.verdict}, {result.wrong} of {result.inputs} wrong, {result.fingerprint}"
