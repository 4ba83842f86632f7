"""The Python API, and the one way in which it and the commands open a session."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from pathlib import Path

from dtype_conformance.finding.finding import Finding
from dtype_conformance.finding.grouping import Cause
from dtype_conformance.judging.baseline import read_baseline
from dtype_conformance.judging.verdicts import Outcome
from dtype_conformance.planning.patterns import Patterns
from dtype_conformance.reports.report import Report
from dtype_conformance.session import Session
from dtype_conformance.targets.child import Child
from dtype_conformance.targets.implementation import Implementation, InProcess
from dtype_conformance.targets.process import Process
from dtype_conformance.targets.target import Target, find_target
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import load_spec
from dtypeproof.spellings import respelled

__all__ = ["Finding", "NoVerdictError", "Report", "check"]

PathName = str | os.PathLike[str]


def check(
    target: object,
    profile: str | None = None,
    pattern: Patterns = None,
    *,
    require: Patterns = None,
    spec: PathName | Sequence[PathName] = (),
    baseline: PathName | None = None,
    python: PathName | None = None,
    timeout: float | None = None,
) -> Report:
    """Check a target, as `dtypeproof check` does with the options of these names.

    A built-in adapter's name, or the path of a .py file or a shared library, is checked in a child
    process. A module, or any other object whose attributes are operations, is called in this
    process, so it is not isolated: if it crashes or hangs, so does the caller.

    Raises `NoVerdictError` if the target does not load or an argument is wrong.
    """
    if os.name != "posix":
        raise NoVerdictError("dtypeproof needs Linux or macOS, so on Windows run it in WSL")
    if isinstance(target, str | os.PathLike):
        target = find_target(os.fspath(target), None, Path(python) if python else None, timeout)
    elif python is not None or timeout is not None:
        raise NoVerdictError("`python` and `timeout` need a target that is a name or a path")
    spec_paths = [Path(path) for path in ([spec] if isinstance(spec, str | os.PathLike) else spec)]
    baseline_path = None if baseline is None else Path(baseline)

    def run() -> Report:
        with opened(target, profile, spec_paths, baseline_path, require) as session:
            return session.report(respelled(pattern, session.spec), diagnose)

    # In a context of its own, so that the spec's dtypes are not left in use.
    return copy_context().run(run)


@contextmanager
def opened(
    target: Target | object,
    profile: str | None,
    spec_paths: Sequence[Path],
    baseline_path: Path | None = None,
    required: Patterns = None,
    child: Child | None = None,
) -> Iterator[Session]:
    """A session, whose target loads while the spec is read. `child` is as for `Process`."""
    implementation: Implementation
    implementation = (
        Process(target, child=child) if isinstance(target, Target) else InProcess(target)
    )
    with implementation:
        if isinstance(implementation, Process):
            implementation.start()
        baseline = read_baseline(baseline_path) if baseline_path else None
        spec = load_spec(spec_paths)
        yield Session(implementation, spec, profile, baseline, respelled(required, spec))


def diagnose(session: Session, outcomes: list[Outcome]) -> list[Cause]:
    # A run without failures need not wait for this import.
    from dtype_mutations import diagnosis

    return diagnosis.diagnose(session, outcomes)
