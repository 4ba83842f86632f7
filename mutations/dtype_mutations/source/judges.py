"""What a built copy is put to: the user's own tests, or our checks."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from dtype_conformance.judging.baseline import Baseline
from dtype_conformance.planning.checks import Check, require_matches, select_checks
from dtype_conformance.session import Session
from dtype_conformance.targets.asking import GivenUpError
from dtype_conformance.targets.process import Process
from dtype_conformance.targets.target import find_target
from dtype_mutations.report import Status
from dtype_mutations.source.output import compile_error, fate_of
from dtype_mutations.source.shell import Shell
from dtype_spec.errors import NoVerdictError
from dtype_spec.model import Spec

# For the unpatched copy, which sets the pace for the mutants.
FIRST_RUN_SECONDS = 3600

_IN_A_FOLDER = "/bin/sh", "-c", 'cd "$0" && exec env "$@"'


class Standing(NamedTuple):
    status: Status
    detail: str = ""
    killed_by: tuple[str, ...] = ()
    has_passed: bool = False  # it was put to the tests or the checks, and none failed


class Judge(Protocol):
    def require_pass(self, copy: Path, variables: Mapping[str, str]) -> None:
        """Raises `NoVerdictError` unless the unpatched copy passes."""

    def judge(self, copy: Path, variables: Mapping[str, str], killer: str) -> Standing:
        """Raises `NoVerdictError` if what was built does not load."""

    def judge_again(self, copy: Path, variables: Mapping[str, str]) -> Standing:
        """Put an unpatched copy to all that has killed a mutant."""


def limit_after(seconds: float) -> float:
    """The time that a mutant gets for what took the unpatched copy so long."""
    return 10 + 10 * seconds


class OwnTests:
    def __init__(self, shell: Shell, command: str, timeout: float | None) -> None:
        self._shell, self._command, self._limit = shell, command, timeout
        self._usual_lines: set[str] = set()

    def require_pass(self, copy: Path, variables: Mapping[str, str]) -> None:
        done = self._shell.run(self._command, copy, variables, self._limit or FIRST_RUN_SECONDS)
        if done.status != 0:
            why = "they ran out of time" if done.status is None else done.last_words
            raise NoVerdictError(f"the unpatched copy does not pass its tests: {why}")
        self._limit = self._limit or limit_after(done.seconds)
        self._usual_lines = set(done.lines)

    def judge(self, copy: Path, variables: Mapping[str, str], killer: str) -> Standing:
        assert self._limit
        done = self._shell.run(self._command, copy, variables, self._limit)
        if done.status is None:
            return Standing("timeout", f"the tests did not end in {self._limit:.0f} s")
        if done.status == 0:
            return Standing("survived", "the tests pass", has_passed=True)
        # The command may build too, as `make test` does.
        if error := compile_error(done, self._usual_lines):
            return Standing("not-built", error[:300])
        if not killer:
            return Standing("killed", killed_by=("the tests",))
        fate = fate_of(killer, done, self._usual_lines)
        if fate == "failed":
            return Standing("killed", killed_by=(killer,))
        if fate == "unknown":
            return Standing(
                "crashed",
                f"the tests end with status {done.status} before they say how {killer} fared. "
                "Have each test's name printed and flushed before it runs, or name no killer.",
            )
        return Standing("survived", f"the tests fail, but no line says that {killer} did")

    def judge_again(self, copy: Path, variables: Mapping[str, str]) -> Standing:
        return self.judge(copy, variables, "")


class OurChecks:
    """`target` is a built-in adapter's name, or a path that is taken from the copy.

    With `patterns`, only the checks that match are run, and those that `killers` names.
    """

    def __init__(
        self,
        shell: Shell,
        target: str,
        spec: Spec,
        profile: str | None,
        baseline: Baseline | None,
        python: Path | None,
        timeout: float | None,
        patterns: Sequence[str],
        killers: Sequence[str],
    ) -> None:
        self._shell, self._target, self._spec, self._profile = shell, target, spec, profile
        self._baseline, self._timeout = baseline, timeout
        self._python = python and python.absolute()
        self._patterns, self._killers = patterns, killers
        self._judged: dict[str, Check] = {}
        self._have_killed: dict[str, Check] = {}

    def require_pass(self, copy: Path, variables: Mapping[str, str]) -> None:
        slowest = 0.0
        with self._session(copy, variables) as session:
            for check in self._chosen(session):
                start = time.monotonic()
                try:
                    result = session.attempt(check).result
                except GivenUpError as reason:
                    raise NoVerdictError(f"the unpatched copy does not pass, as {reason}") from None
                if result.is_red:
                    raise NoVerdictError(
                        f"the unpatched copy does not pass {check.id}. "
                        "Mend that, or accept its known faults with --baseline."
                    )
                if result.verdict == "passed" or result.is_failure:
                    self._judged[check.id] = check
                    slowest = max(slowest, time.monotonic() - start)
            self._profile = session.profile.name
        if not self._judged:
            raise NoVerdictError(f"nothing was checked: {self._target} can answer no check")
        self._timeout = self._timeout or limit_after(slowest)

    def judge(self, copy: Path, variables: Mapping[str, str], killer: str) -> Standing:
        if killer and killer not in self._judged:
            return Standing("survived", f"no check {killer} is judged of the unpatched copy")
        checks = [self._judged[killer]] if killer else self._judged.values()
        if standing := self._first_failure(copy, variables, checks):
            return standing
        return Standing("survived", f"it passes {killer or 'every check'}", has_passed=True)

    def judge_again(self, copy: Path, variables: Mapping[str, str]) -> Standing:
        failure = self._first_failure(copy, variables, list(self._have_killed.values()))
        return failure or Standing("survived", has_passed=True)

    def _chosen(self, session: Session) -> list[Check]:
        if not self._patterns:
            return session.checks()
        checks = select_checks(self._spec, session.profile, self._patterns)
        require_matches(self._spec, session.profile, checks, {"--checks": self._patterns})
        killers = set(self._killers).difference(check.id for check in checks)
        if killers:
            near = select_checks(self._spec, session.profile, list(killers))
            checks += [check for check in near if check.id in killers]
        return checks

    def _first_failure(
        self, copy: Path, variables: Mapping[str, str], checks: Iterable[Check]
    ) -> Standing | None:
        with self._session(copy, variables) as session:
            for check in checks:
                if self._shell.is_cancelled:
                    break
                if standing := self._standing(session, check):
                    return standing
        return None

    def _standing(self, session: Session, check: Check) -> Standing | None:
        try:
            _, result, observations = session.attempt(check)
        except GivenUpError as reason:
            return Standing("timeout" if "hung" in str(reason) else "crashed", str(reason))
        if not (result.is_failure and result.is_red):
            return None
        if all(seen.answer.status == "timeout" for seen in observations if seen.wrong.any()):
            return Standing("timeout", f"in {check.id} {result.detail}")
        self._have_killed[check.id] = check
        return Standing("killed", killed_by=(check.id,))

    @contextmanager
    def _session(self, copy: Path, variables: Mapping[str, str]) -> Iterator[Session]:
        is_path = bool(Path(self._target).suffix)
        if is_path and not (copy / self._target).exists():
            raise NoVerdictError(f"{self._target} is not in the copy of the source after the build")
        name = str(copy / self._target) if is_path else self._target
        wrapper = *_IN_A_FOLDER, str(copy), *map("=".join, variables.items())
        target = find_target(name, None, self._python, self._timeout)
        with Process(target._replace(name=self._target, wrapper=wrapper)) as process:
            yield Session(process, self._spec, self._profile, self._baseline)
