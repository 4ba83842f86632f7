"""Learn that a grid need not be asked, before its inputs are made.

Most libraries lack most dtypes, and to make hard inputs costs far more than to ask. So until an
operation has answered for some dtypes, each grid of those is preceded by blank calls. These have
the grid's shapes and the plainest contents. Only if every one is declined is the grid left out, so
a library that declines tiny calls, or odd shapes, is still asked the rest. The blank call that is
answered is made twice, as a fault of the very first call would show in no check.

A correct implementation in pure Python may need minutes for a layer, which would be taken for a
hang. So before a large shape, an aligned call is timed. If that is not quick, a longer one is
timed too, to see how the time grows.
"""

import math
from dataclasses import replace

import numpy as np

from dtype_conformance.area import area_of
from dtype_conformance.expectation import Expectation
from dtype_conformance.planning.checks import steps_of
from dtype_conformance.planning.shapes import LARGE_SHAPES, MOST_ELEMENTS
from dtype_conformance.targets.asking import QUICK_SECONDS, Asker
from dtype_conformance.targets.implementation import Implementation
from dtype_conformance.targets.pieces import part
from dtype_spec.calls import Answer, Call, Step, Values
from dtype_spec.model import GridPoint
from dtype_spec.operations import OPERATIONS
from dtype_spec.profiles import Profile

# A large call is made only if it should take no more than this share of the time that it is given.
_SHARE_OF_THE_LIMIT = 1 / 3
# An object in this process has no limit, but nobody wants to wait minutes for one call.
_LIMIT_IN_PROCESS = 30
_MIDDLE_COUNT = 2**17


class Support:
    def __init__(self, profile: Profile, implementation: Implementation, asker: Asker) -> None:
        self._profile, self._implementation, self._asker = profile, implementation, asker
        allowed = implementation.seconds_allowed()
        self._time_limit = allowed if math.isfinite(allowed) else _LIMIT_IN_PROCESS
        # Blank calls that got two different answers, for the check at hand to judge.
        self.unsteady: list[tuple[Call, Answer]] = []
        self._answered: set[object] = set()
        self._declined: dict[object, str] = {}
        self._seconds_for_a_layer: dict[object, float] = {}

    def why_not_asked(self, point: GridPoint) -> str | None:
        return self._why_declined(point) or self._why_too_slow(point)

    def has_spared(self, point: GridPoint) -> bool:
        """Whether the point was left out only because it would have taken too long."""
        is_timed = _signature(point) in self._seconds_for_a_layer
        return is_timed and self._why_too_slow(point) is not None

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
        if point.shape not in LARGE_SHAPES:
            return None
        if _signature(point) not in self._seconds_for_a_layer:
            self._seconds_for_a_layer[_signature(point)] = self._estimate(point)
        seconds = self._seconds_for_a_layer[_signature(point)]
        if seconds <= _SHARE_OF_THE_LIMIT * self._time_limit:
            return None
        timeout = math.ceil(2 * seconds / _SHARE_OF_THE_LIMIT)
        return f"such a call would take it about {seconds:.0f} s: allow it with --timeout {timeout}"

    def _estimate(self, point: GridPoint) -> float:
        aligned = next(iter(steps_of(replace(point, shape="aligned"))), None)
        if aligned is None:
            return 0
        count, seconds = self._timed(point, aligned.call)
        growth = 1.0
        # Shifting one long Python integer for each element takes time with the square of the count.
        if seconds > QUICK_SECONDS and seconds * (_MIDDLE_COUNT / count) < self._time_limit / 10:
            middle = _shortened(next(iter(steps_of(point)), aligned).call)
            if OPERATIONS[middle.op].element_count(middle.args) >= 2 * count:
                more, longer = self._timed(point, middle)
                growth = math.log(max(longer / seconds, 1), more / count)
                count, seconds = more, longer
        return float(seconds * (MOST_ELEMENTS / count) ** min(max(growth, 1), 2))

    def _timed(self, point: GridPoint, call: Call) -> tuple[int, float]:
        sent = self._as_usual(point, call.args)
        return OPERATIONS[sent.op].element_count(sent.args), self._asker.seconds_for(sent)

    def _as_usual(self, point: GridPoint, args: Values) -> Call:
        op = point.grid.op
        usual = self._profile.usual_options(op, point.args)
        return self._implementation.as_sent(Call(op, usual | point.args | args))


def _shortened(call: Call) -> Call:
    """A part of a large call, with up to `_MIDDLE_COUNT` elements if it can be cut so."""
    operation, smaller = OPERATIONS[call.op], area_of(call.op).smaller
    if operation.elementwise:
        return part(call, slice(_MIDDLE_COUNT))

    def count(call: Call) -> int:
        return operation.element_count(call.args)

    while smaller and count(call) > _MIDDLE_COUNT:
        if (half := max(smaller(call), key=count, default=None)) is None:
            break
        call = half
    return call


def _signature(point: GridPoint) -> object:
    return point.grid.op, OPERATIONS[point.grid.op].dtypes(point.args)


def _outline(arg: object) -> object:
    """A blank array is all one value, so this tells it from any other."""
    return (arg.shape, arg.flat[:1].tobytes()) if isinstance(arg, np.ndarray) else arg
