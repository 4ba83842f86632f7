"""Find calls that show a fault in a fresh process, as that is where a reproduction is run.

The process of a run has answered thousands of calls, and a fault may need what they left behind.
So each small example is asked again after a restart. If it passes there, it is tried after an
earlier call: first the same call with other contents, which fills any cache that is kept by shape,
and then the call that came before it in its check.

A large library takes seconds to load, so not every example can have a process of its own. A user's
first few do. The rest share one, and so do all those of a built-in adapter, whose reproductions our
own tests run. In a shared process an example must be the first of its operation and dtypes or
file format, and must give the very answer that it gave in the run. Once one does not, nothing more
is shared. Only a fault that needs a call of another kind, and gets one from another finding, can
slip through.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dtype_conformance.expectation import Observation, right_answer
from dtype_conformance.finding.reproduction import Reproduction, lines_for, reproduction
from dtype_conformance.finding.shrinking import Rerun, shrunk
from dtype_conformance.judging.verdicts import observe
from dtype_conformance.planning.checks import Check
from dtype_conformance.targets.implementation import Implementation
from dtype_conformance.targets.pieces import cut, joined_answer
from dtype_conformance.targets.process import Process
from dtype_spec.calls import Answer, Call, Step
from dtype_spec.disk import ask_with_files
from dtype_spec.operations import OPERATIONS

# How many restarts a user's implementation gets before its examples share a process.
_UNSHARED = 5
_NEEDS_AN_EARLIER_CALL = "it is right as the first call of a process, and wrong after another"
_NOT_SEEN_AGAIN = "it did not come again in a fresh process, so it may depend on earlier calls"


class Failure(NamedTuple):
    check: Check
    is_judged: bool
    seen: Observation  # as the check saw it
    small: Observation | None  # as it was shrunk, unless it did not come again
    previous: Call | None  # the call of the check that came before it


class Shown(NamedTuple):
    seen: Observation | None  # the smallest failure that is known
    reproduction: Reproduction = Reproduction()
    note: str = ""  # on what the trials found out


class Trials:
    def __init__(self, implementation: Implementation, rerun: Rerun) -> None:
        self._implementation, self._rerun = implementation, rerun
        # The operations and dtypes that were asked since the restart. None if it is not fresh.
        self._asked: set[object] | None = None
        self._may_share = True
        self._restarts = 0
        self._is_built_in = (
            isinstance(implementation, Process) and implementation.target.kind == "builtin"
        )

    def show(self, failure: Failure) -> Shown:
        small = failure.small
        if not isinstance(self._implementation, Process):
            return self._shown(failure, small, None) if small else Shown(None)
        short = small if small and self._is_writable(small) else None
        if short and (again := self._shared(failure, short) or self._alone(failure, short, None)):
            return self._shown(failure, again, None)
        # An example in the shape `again` may be long only because no shorter call fails alone.
        if small and not short and failure.check.shape != "again":
            return Shown(small)
        # A hang costs too long, and a random fault may have been missed by chance.
        is_random = OPERATIONS[failure.seen.step.call.op].is_random
        if failure.seen.answer.status == "timeout" or is_random:
            return Shown(small)
        for earlier, seen in self._after_an_earlier_call(failure, short):
            if not self._is_writable(seen):
                continue
            if seen is not short and (again := self._alone(failure, seen, None)):
                return self._shown(failure, again, None)
            if again := self._alone(failure, seen, earlier):
                self._may_share = False
                return self._shown(failure, again, earlier)
        return Shown(small, note=_NOT_SEEN_AGAIN if short else "")

    def _after_an_earlier_call(
        self, failure: Failure, short: Observation | None
    ) -> Iterator[tuple[Call, Observation]]:
        """Each earlier call that is worth trying, with the failure to try after it."""

        def rerun_after_other_contents(check: Check, step: Step) -> Observation | None:
            self._asked = None
            if earlier := _with_other_contents(step.call):
                self._rerun(check, Step(earlier))
            return self._rerun(check, step)

        small = short or shrunk(failure.check, failure.seen, rerun_after_other_contents)
        if small and (earlier := _with_other_contents(small.step.call)):
            yield earlier, small
        if failure.previous:
            yield failure.previous, failure.seen

    def _shared(self, failure: Failure, seen: Observation) -> Observation | None:
        is_its_turn = self._is_built_in or self._restarts >= _UNSHARED
        is_fresh = self._asked is not None and _subject(seen.step.call) not in self._asked
        if not (self._may_share and is_its_turn and is_fresh):
            return None
        again = self._ask(failure, seen)
        if again and _is_the_same(seen, again.answer):
            return again
        self._may_share = False
        return None

    def _alone(
        self, failure: Failure, seen: Observation, earlier: Call | None
    ) -> Observation | None:
        self._implementation.stop()  # the next call starts it again
        self._asked = set()
        self._restarts += 1
        if earlier and self._answer(Step(earlier)).status != "result":
            return None
        return self._ask(failure, seen)

    def _ask(self, failure: Failure, seen: Observation) -> Observation | None:
        """None unless it fails in the way that it did."""
        again = observe(seen.expectation, self._answer(seen.step), failure.is_judged)
        if again.answer.is_fatal:
            self._asked = None
        elif self._asked is not None:
            self._asked.add(_subject(seen.step.call))
        return again if again.wrong.any() and again.answer.status == seen.answer.status else None

    def _answer(self, step: Step) -> Answer:
        """Not through the `Asker`, which may have given up on an operation that crashes."""
        calls = [self._implementation.as_sent(call) for call in cut(step)]
        return joined_answer(step, iter(list(ask_with_files(self._implementation.ask, calls))))

    def _is_writable(self, seen: Observation) -> bool:
        return bool(lines_for(self._implementation, seen.step.call, seen.answer).text)

    def _shown(self, failure: Failure, seen: Observation, earlier: Call | None) -> Shown:
        lines = reproduction(self._implementation, seen, failure.is_judged, earlier)
        return Shown(seen, lines, _NEEDS_AN_EARLIER_CALL if earlier else "")


def _subject(call: Call) -> object:
    return call.op, OPERATIONS[call.op].dtypes(call.args), call.args.get("format")


def _is_the_same(seen: Observation, answer: Answer) -> bool:
    is_random = OPERATIONS[seen.step.call.op].is_random
    return is_random or not seen.expectation.differences(seen.answer, answer).any()


def _with_other_contents(call: Call) -> Call | None:
    """A valid call of the same shapes. Each array holds one value, and so is short to write."""
    changed: dict[str, object] = {}
    for name, value in call.args.items():
        if isinstance(value, np.ndarray):
            changed[name] = np.full_like(value, 0 if (value == 1).all() else 1)
        elif isinstance(value, bytes):
            changed[name] = bytes([0 if any(value) else 1]) * len(value)
    other = Call(call.op, call.args | changed)
    return other if changed and right_answer(other).status == "result" else None
