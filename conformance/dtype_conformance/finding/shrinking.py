"""From a long call that fails, a short one that is seen to fail too."""

from collections.abc import Callable, Iterable

import numpy as np

from dtype_conformance.area import area_of
from dtype_conformance.expectation import Observation
from dtype_conformance.judging.examples import simplest_input
from dtype_conformance.planning.checks import Check
from dtype_conformance.targets.pieces import length, part, part_of_step, piece_around
from dtype_spec.calls import Call, Step
from dtype_spec.operations import OPERATIONS

# Each crash costs a new process, so a call that crashes is not cut shorter than this.
_SHORT_ENOUGH = 16

# Puts one step to the implementation, under a check's rule. None unless the step fails.
Rerun = Callable[[Check, Step], Observation | None]


def shrunk(check: Check, seen: Observation, rerun: Rerun) -> Observation | None:
    """None if the fault does not come again, as when it depends on an earlier call."""
    area = area_of(seen.step.call.op)
    if not OPERATIONS[seen.step.call.op].elementwise:
        small = _smallest(rerun, check, seen, area.smaller) if area.smaller else seen
        return _smallest(rerun, check, small, area.plainer)
    if seen.wrong.size == 1:
        return seen
    if seen.answer.status != "result":
        return _halved(rerun, check, seen)
    place = simplest_input(seen.step.call, np.flatnonzero(seen.wrong))
    piece = piece_around(seen.step, place)
    whole = np.arange(piece.start, piece.stop)
    # All but the last are short to write down, however long the array is.
    alone, everywhere = np.array([place]), np.full(len(piece), place)
    among_copies_of_another = np.where(whole == place, place, piece.start)
    for elements in alone, everywhere, among_copies_of_another, whole:
        if again := rerun(check, part_of_step(seen.step, elements)):
            return again
    return None


def cut_down(check: Check, observations: list[Observation], rerun: Rerun) -> list[Observation]:
    """Of a check in a shape, its first failure alone, as small as it can be made.

    If that does not fail alone, the call before it is kept too, as the fault may lie in state.
    """
    place = next(index for index, seen in enumerate(observations) if seen.wrong.any())
    seen = observations[place]
    if crashes := [one for one in observations if one.answer.is_fatal]:
        return [seen] if seen.answer.is_fatal else [seen, crashes[0]]
    if place and not rerun(check, seen.step):
        return observations[place - 1 : place + 1]
    if OPERATIONS[seen.step.call.op].elementwise:
        return [_smallest(rerun, check, seen, _long_halves)]
    if smaller := area_of(seen.step.call.op).smaller:
        return [_smallest(rerun, check, seen, smaller)]
    return [seen]


def _long_halves(call: Call) -> list[Call]:
    """A thousand elements cost nothing, and tell more of a fault than one does."""
    middle = length(call) // 2
    return [part(call, slice(middle)), part(call, slice(middle, None))] if middle >= 1024 else []


def _halved(rerun: Rerun, check: Check, seen: Observation) -> Observation:
    shortest = _SHORT_ENOUGH if seen.answer.is_fatal else 1
    while seen.wrong.size > shortest and seen.answer.status != "timeout":
        middle = seen.wrong.size // 2
        halves = (part_of_step(seen.step, half) for half in (slice(middle), slice(middle, None)))
        failures = filter(None, (rerun(check, half) for half in halves))
        again = next((f for f in failures if f.answer.status == seen.answer.status), None)
        if again is None:
            break
        seen = again
    return seen


def _smallest(
    rerun: Rerun, check: Check, seen: Observation, smaller: Callable[[Call], Iterable[Call]]
) -> Observation:
    """A case's values hold for its own call alone, so only a grid's call is cut down."""
    while check.is_grid and not seen.answer.is_fatal:
        steps = (seen.step._replace(call=call) for call in smaller(seen.step.call))
        failures = filter(None, (rerun(check, step) for step in steps))
        again = next((f for f in failures if f.answer.status == seen.answer.status), None)
        if again is None:
            break
        seen = again
    return seen
