"""A whole run: every selected check against one implementation, into one report."""

import platform
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from dtype_conformance.checks import Check, require_matches, select_checks
from dtype_conformance.implementation import Implementation
from dtype_conformance.patterns import Patterns
from dtype_conformance.report import Report, RuleText, summarize
from dtype_conformance.runner import Outcome, Runner
from dtype_spec.loader import find_profile
from dtype_spec.model import Spec

Progress = Callable[[list[Check]], Iterable[Check]]


def run_checks(
    implementation: Implementation,
    spec: Spec,
    profile_name: str | None = None,
    pattern: Patterns = None,
    progress: Progress = iter,
) -> tuple[Report, list[Outcome]]:
    """Load the implementation and check it. The outcomes hold its answers, for a diagnosis."""
    select = cache(lambda name: select_checks(spec, find_profile(spec, name), pattern))
    # Sorting the casts' inputs takes about as long as importing a library, so they overlap.
    implementation.load(meanwhile=lambda: select(profile_name or "standard"))
    profile_name = profile_name or implementation.greeting.profile or "standard"
    profile = find_profile(spec, profile_name)
    checks = select(profile_name)
    require_matches(spec, profile, checks, pattern)
    runner = Runner(implementation, profile)
    outcomes, given_up = [], {}
    for check in progress(checks):
        if reason := runner.why_given_up(check):
            given_up[check.id] = reason
        else:
            outcomes.append(runner.run(check))
    results = [outcome.result for outcome in outcomes]
    gaps = [f"{n} checks were not run, as {why}" for why, n in Counter(given_up.values()).items()]
    report = Report(
        target=implementation.target.name,
        library=implementation.greeting.library,
        profile=profile.name,
        environment=environment(),
        summary=summarize(results),
        conventions=dict(sorted(runner.conventions.found.items())),
        notes=[*implementation.notes.values(), *gaps],
        not_run=list(given_up),
        diagnoses=[],
        rules={c.rule_id: RuleText(c.rule.text, c.rule.source) for c, _, _ in outcomes},
        results=results,
    )
    return report, outcomes


def environment() -> dict[str, str]:
    return {
        "dtypeproof": version("dtypeproof"),
        "system": platform.system(),
        "machine": platform.machine(),
        "cpu": _cpu_name(),
    }


def _cpu_name() -> str:
    """A library picks its vector code by the processor, so a fault may show on only some."""
    info = Path("/proc/cpuinfo")
    named = re.search(r"^model name\s*: (.+)", info.read_text() if info.exists() else "", re.M)
    return named[1] if named else platform.processor() or platform.machine()
