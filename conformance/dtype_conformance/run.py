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
from dtype_conformance.patterns import Patterns, listed, matches
from dtype_conformance.report import Report, RuleText, summarize, why_not_judged
from dtype_conformance.runner import GivenUpError, Outcome, Runner
from dtype_spec.loader import find_profile
from dtype_spec.model import Spec
from dtype_spec.operations import OPERATIONS
from dtype_spec.profiles import Profile

Progress = Callable[[list[Check]], Iterable[Check]]


def run_checks(
    implementation: Implementation,
    spec: Spec,
    profile_name: str | None = None,
    pattern: Patterns = None,
    progress: Progress = iter,
    required: Patterns = None,
) -> tuple[Report, list[Outcome]]:
    """Load the implementation and check it. The outcomes hold its answers, for a diagnosis."""
    # A required check is run even if `pattern` leaves it out.
    wanted = [*listed(pattern), *listed(required)] if pattern else None
    select = cache(lambda name: select_checks(spec, find_profile(spec, name), wanted))
    # Sorting the casts' inputs takes about as long as importing a library, so they overlap.
    implementation.load(meanwhile=lambda: select(profile_name or "standard"))
    profile_name = profile_name or implementation.greeting.profile or "standard"
    profile = find_profile(spec, profile_name)
    checks = select(profile_name)
    require_matches(spec, profile, checks, pattern)
    require_matches(spec, profile, checks, required, "--require")
    runner = Runner(implementation, profile)
    outcomes, given_up = [], {}
    for check in progress(checks):
        try:
            outcomes.append(runner.run(check))
        except GivenUpError as reason:
            given_up[check.id] = str(reason)
    results = [outcome.result for outcome in outcomes]
    gaps = [f"{n} checks were not run, as {why}" for why, n in Counter(given_up.values()).items()]
    idle = [] if pattern else never_called(implementation, profile, checks)
    report = Report(
        target=implementation.target.name,
        library=implementation.greeting.library,
        profile=profile.name,
        environment=environment(),
        summary=summarize(results),
        conventions=dict(sorted(runner.conventions.found.items())),
        notes=[*implementation.notes.values(), *dict.fromkeys(runner.notes), *idle, *gaps],
        not_run=list(given_up),
        diagnoses=[],
        rules={c.rule_id: RuleText(c.rule.text, c.rule.source) for c, _, _ in outcomes},
        results=results,
        unmet={
            result.id: why
            for result in results
            if required and matches(required, result.id, result.rule)
            if (why := why_not_judged(result))
        },
    )
    return report, outcomes


def never_called(
    implementation: Implementation, profile: Profile, checks: list[Check]
) -> list[str]:
    """A note on the operations that are offered and that none of these checks has."""
    called = {op for check in checks for op in check.ops}
    offered = implementation.greeting.operations
    idle = ", ".join(f"`{op}`" for op in OPERATIONS if op in offered and op not in called)
    return [f"never called, as profile {profile.name} has no check of it: {idle}"] if idle else []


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
