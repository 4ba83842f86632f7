"""Learn that a grid need not be asked, before its inputs are made.

Most libraries lack most dtypes, and to make hard inputs costs far more than to ask. So until an
operation has answered for some dtypes, each grid of those is preceded by blank calls. These have
the grid's shapes and the plainest contents. Only if every one is declined is the grid left out, so
a library that declines tiny calls, or odd shapes, is still asked the rest. The blank call that is
answered is made twice, as a fault of the very first call would show in no check.

A correct implementation in pure Python may need minutes for a layer, which would be taken for a
hang. So before a large shape, an aligned call is timed.
"""

import math
from dataclasses import replace

import numpy as np

from dtype_conformance.area import area_of
from dtype_conformance.expectation import Expectation
from dtype_conformance.planning.checks import steps_of
from dtype_conformance.planning.shapes import LARGE_SHAPES, MOST_ELEMENTS
from dtype_conformance.targets.asking import Asker
from dtype_conformance.targets.implementation import Implementation
from dtype_spec.calls import Answer, Call, Step, Values
from dtype_spec.model import GridPoint
from dtype_spec.operations import OPERATIONS
from dtype_spec.profiles import Profile

# A large call is made only if it should take no more than this share of the time that it is given.
_SHARE_OF_THE_LIMIT = 1 / 3


class Support:
    def __init__(self, profile: Profile, implementation: Implementation, asker: Asker) -> None:
        self._profile, self._implementation, self._asker = profile, implementation, asker
        self._time_limit = implementation.seconds_allowed()
        # Blank calls that got two different answers, for the check at hand to judge.
        self.unsteady: list[tuple[Call, Answer]] = []
        self._answered: set[object] = set()
        self._declined: dict[object, str] = {}
        self._seconds_for_a_layer: dict[object, float] = {}

    def why_not_asked(self, point: GridPoint) -> str | None:
        return self._why_declined(point) or self._why_too_slow(point)

    def _why_declined(self, point: GridPoint) -> str | None:
        """The library's own words, if it declines each blank call of this point."""
        if _signature(point) in self._answered:
            return None
        reasons = []
        for args in area_of(point.grid.op).blank_calls(point):
            call = self._as_usual(point, args)
            key = call.op, *(_outline(arg) for arg in call.args.values())
            if key not in self._declined:
                answer = self._asker.probe(call)
                if answer.status != "unsupported":
                    self._answered.add(_signature(point))
                    self._ask_again(call, answer)
                    return None
                self._declined[key] = answer.message or "not implemented"
            reasons.append(self._declined[key])
        return reasons[0] if reasons else None

    def _ask_again(self, call: Call, first: Answer) -> None:
        if first.status != "result" or OPERATIONS[call.op].is_random:
            return
        second = self._asker.probe(call)
        if second.status == "result" and Expectation(Step(call)).differences(first, second).any():
            self.unsteady += [(call, first), (call, second)]
        elif second.status != "result":
            self.unsteady.append((call, first))

    def _why_too_slow(self, point: GridPoint) -> str | None:
        if point.shape not in LARGE_SHAPES or math.isinf(self._time_limit):
            return None
        if _signature(point) not in self._seconds_for_a_layer:
            self._seconds_for_a_layer[_signature(point)] = self._estimate(point)
        seconds = self._seconds_for_a_layer[_signature(point)]
        if seconds <= _SHARE_OF_THE_LIMIT * self._time_limit:
            return None
        timeout = math.ceil(2 * seconds / _SHARE_OF_THE_LIMIT)
        return f"such a call would take it about {seconds:.0f} s: allow it with --timeout {timeout}"

    def _estimate(self, point: GridPoint) -> float:
        for step in steps_of(replace(point, shape="aligned")):
            call = self._as_usual(point, step.call.args)
            elements = OPERATIONS[call.op].element_count(call.args)
            return self._asker.seconds_for(call) * MOST_ELEMENTS / elements
        return 0

    def _as_usual(self, point: GridPoint, args: Values) -> Call:
        op = point.grid.op
        usual = self._profile.usual_options(op, point.args)
        return self._implementation.as_sent(Call(op, usual | point.args | args))


def _signature(point: GridPoint) -> object:
    return point.grid.op, OPERATIONS[point.grid.op].dtypes(point.args)


def _outline(arg: object) -> object:
    """A blank array is all one value, so this tells it from any other."""
    return (arg.shape, arg.flat[:1].tobytes()) if isinstance(arg, np.ndarray) else arg
