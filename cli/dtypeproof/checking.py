"""What `check` and `compare` both do with a target: run the checks, and diagnose the failures."""

import time
from functools import partial

from dtype_conformance.baseline import Baseline
from dtype_conformance.implementation import Implementation
from dtype_conformance.patterns import Patterns
from dtype_conformance.report import Report
from dtype_conformance.run import run_checks
from dtype_conformance.targets import Target
from dtype_mutations.diagnosis import diagnose
from dtype_spec.model import Spec
from dtypeproof.output import with_progress


def checked(
    target: Target,
    spec: Spec,
    profile: str | None,
    pattern: Patterns,
    timeout: float | None,
    baseline: Baseline | None = None,
    diagnosed: bool = True,
    required: Patterns = None,
) -> Report:
    """The failures that the baseline accepts get no diagnosis."""
    started = time.monotonic()
    with Implementation(target, timeout) as implementation:
        progress = partial(with_progress, noun="checks")
        report, outcomes = run_checks(implementation, spec, profile, pattern, progress, required)
    known = baseline.reasons(report) if baseline else {}
    if diagnosed:  # for as long again as the run took, at most
        report.diagnoses = diagnose(spec, outcomes, time.monotonic() - started, known)
    return report
