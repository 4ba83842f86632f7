"""Give each topic turns until the time is up, and shrink what goes wrong."""

import contextlib
import itertools
import time
from collections.abc import Iterator
from typing import NamedTuple

import hypothesis
import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis import strategies as st
from hypothesis.errors import Flaky, Unsatisfiable

from dtype_conformance.area import area_of
from dtype_conformance.fuzz.topics import Topic, find_topics
from dtype_conformance.fuzz.trials import Probe, Trial
from dtype_conformance.judging.verdicts import Outcome
from dtype_conformance.planning.checks import grid_check
from dtype_conformance.planning.patterns import Patterns
from dtype_conformance.session import Session
from dtype_conformance.targets.pieces import part
from dtype_spec.calls import Step
from dtype_spec.operations import OPERATIONS

# How long after the budget the shrinking of a last disagreement may go on.
SHRINKING_SECONDS = 10.0
_FEWEST_EXAMPLES, _MOST_EXAMPLES = 25, 100
_FRESH_STARTS = 4
# Hypothesis would go on for thousands more, mostly to lower the seed of some noise.
_SHRINKING_TRIALS = 250


class Disagreement(NamedTuple):
    trial: Trial  # which ends with the call that went wrong
    outcome: Outcome
    recurs: bool = True  # in a fresh process


class _DisagreesError(Exception):
    pass


class _OutOfTime(BaseException):
    """Hypothesis lets only such an exception end a run."""


class Fuzzer:
    def __init__(self, session: Session, patterns: Patterns) -> None:
        self.session = session
        self.calls = self.inputs = 0  # that were answered and judged
        self.tried: set[str] = set()
        self.topics = find_topics(session, patterns)
        self._deadline = 0.0
        self._probes: dict[str, list[Probe]] = {}
        self._met: dict[str, Disagreement] = {}  # while finding out what it supports, by rule

    def search(self, seed: int, seconds: float) -> Iterator[Disagreement]:
        """The first disagreement on each rule. The seed fixes their order, and time their end."""
        self._deadline = time.monotonic() + seconds
        broken: set[str] = set()
        with contextlib.suppress(_OutOfTime):
            for turn in itertools.count():
                is_idle = True
                for topic in list(self.topics):
                    probes = [p for p in self._supported(topic) if p.check.rule_id not in broken]
                    if not probes:
                        continue
                    is_idle = False
                    examples = min(max(len(probes), _FEWEST_EXAMPLES), _MOST_EXAMPLES)
                    trials = topic.trials(probes)
                    found = self._turn(trials, f"{seed} {turn} {topic.name}", examples)
                    self.tried.add(topic.name)
                    if found:
                        broken.add(found.outcome.check.rule_id)
                        yield found
                if is_idle or self.session.asker.failed_restart:
                    break
        # The search may not have come upon these inputs again.
        yield from (found for rule, found in self._met.items() if rule not in broken)

    def _supported(self, topic: Topic) -> list[Probe]:
        """Most libraries lack most dtypes, and a few small calls show that."""
        if topic.name not in self._probes:
            spec, profile = self.session.spec, self.session.profile
            checks = filter(None, (grid_check(spec, profile, id_) for id_ in topic.point_ids))
            probes = [Probe(check, spec.grid_points[check.id]) for check in checks]
            self._probes[topic.name] = list(filter(self._answers, probes))
            if not self._probes[topic.name]:
                self.topics.remove(topic)
        return self._probes[topic.name]

    def _answers(self, chosen: Probe) -> bool:
        self._require_time(0)
        if self.session.asker.why_given_up(chosen.check.ops):
            return True
        steps = list(chosen.check.steps())
        for step in steps[0], steps[len(steps) // 2], steps[-1]:
            small = Step(part(step.call, slice(1)), refusal=step.refusal)
            outcome = self._run(chosen, small)
            if outcome.result.is_failure:
                self._met.setdefault(chosen.check.rule_id, Disagreement([(chosen, small)], outcome))
            if outcome.result.verdict != "unsupported":
                return True
        return False

    def _turn(
        self, trials: st.SearchStrategy[Trial], seed: str, examples: int
    ) -> Disagreement | None:
        found: list[Disagreement] = []  # Hypothesis tries only smaller trials after a failure
        shrinks = itertools.count()

        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=examples,
            database=None,
            deadline=None,
            derandomize=False,
            phases=[Phase.generate, Phase.shrink],
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
        )
        @hypothesis.given(trials)
        def agrees(trial: Trial) -> None:
            # The rest of the time for shrinking is for `_simpler`.
            self._require_time(SHRINKING_SECONDS / 2 if found else 0)
            if found and next(shrinks) > _SHRINKING_TRIALS:
                raise _OutOfTime
            if disagreement := self._try(trial):
                found.append(disagreement)
                raise _DisagreesError

        try:
            agrees()
        except (_DisagreesError, Flaky, Unsatisfiable):
            pass
        except _OutOfTime:
            if not found:
                raise
        if found:
            with contextlib.suppress(_OutOfTime):
                while simpler := next(filter(None, map(self._retry, _simpler(found[-1]))), None):
                    found.append(simpler)
        return self._confirmed(found) if found else None

    def _retry(self, trial: Trial) -> Disagreement | None:
        self._require_time(SHRINKING_SECONDS)
        return self._try(trial)

    def _confirmed(self, found: list[Disagreement]) -> Disagreement:
        """The smallest that recurs in a fresh process, as its case will be run in one."""
        if found[-1].outcome.result.verdict == "crashed":  # each crash started one
            return found[-1]
        for index in np.unique(np.linspace(0, len(found) - 1, _FRESH_STARTS, dtype=int))[::-1]:
            self.session.implementation.stop()
            if again := self._try(found[index].trial):
                return again
        return found[-1]._replace(recurs=False)

    def _try(self, trial: Trial) -> Disagreement | None:
        for count, (chosen, made) in enumerate(trial, 1):
            outcome = self._run(chosen, made)
            self.calls += outcome.result.verdict != "unsupported"
            self.inputs += outcome.result.inputs
            if outcome.result.is_failure:
                return Disagreement(trial[:count], outcome)
        return None

    def _run(self, chosen: Probe, made: Step) -> Outcome:
        return self.session.run(chosen.check.with_steps([made]))

    def _require_time(self, extra_seconds: float) -> None:
        if time.monotonic() > self._deadline + extra_seconds:
            raise _OutOfTime


def _simpler(found: Disagreement) -> Iterator[Trial]:
    """Hypothesis cannot shrink an array of noise: try its parts, and then what its area offers."""
    chosen, made = found.trial[-1]
    arrays = OPERATIONS[made.call.op].elementwise
    count = made.call.args[arrays[0]].shape[-1] if arrays else 0
    area = area_of(made.call.op)
    if area.smaller and not arrays:
        yield from ([(chosen, made._replace(call=call))] for call in area.smaller(made.call))
    elif count > 1:
        first = int(found.outcome.observations[-1].wrong.argmax())
        halves = slice(count // 2), slice(count // 2, None)
        for piece in slice(first, first + 1), *halves, slice(-1):
            yield [(chosen, made._replace(call=part(made.call, piece)))]
    elif count:
        for call in area.fuzzing().simpler(chosen.point, made.call):
            yield [(chosen, made._replace(call=call))]
