"""Find the conventions that an implementation follows, so that each check can hold it to them.

Where a profile permits several choices and the adapter cannot be told which to make, a probing call
finds the one under which the reference answers most like it. Every check then holds it to that one.
Probing first keeps a verdict the same whichever other checks run.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product

import numpy as np

from dtype_conformance.area import Ask, area_of
from dtype_conformance.expectation import Expectation, right_answer
from dtype_conformance.planning.grids import sample
from dtype_conformance.targets.pieces import length, part, part_of_result
from dtype_spec.calls import Answer, Call, Step, Values
from dtype_spec.operations import OPERATIONS
from dtype_spec.profiles import Profile

WITH_EXCEPTIONS = ", with exceptions"
NONE_KNOWN = "none that is known"
# So many elements of a long call are enough to name the convention that it follows.
_SAMPLE = 512


class Prober:
    """`named` has the options that each operation names."""

    def __init__(self, profile: Profile, named: Mapping[str, list[str]], ask: Ask) -> None:
        self.found: dict[str, str] = {}  # "float8_e4m3fn overflow": "saturates"
        self.settled = cache(self._settle)
        self._profile, self._named, self._ask = profile, named, ask
        self._chosen: dict[object, str] = {}
        self._declined: set[object] = set()

    def _settle(self, op: str, dtypes: tuple[str, ...]) -> Values:
        """The choices that a call with these dtypes is held to, when it names none."""
        args = OPERATIONS[op].with_dtypes(dtypes)
        settled = {
            option: self._choice(op, option, dtypes, choices) if len(choices) > 1 else choices[0]
            for option, choices in self._free_choices(op, args).items()
        }
        bare = Call(op, self._profile.usual_options(op, args) | settled | args)
        self.found |= area_of(op).conventions.measure(bare, self._ask) or {}
        return settled

    def _free_choices(self, op: str, args: Values) -> dict[str, tuple[str, ...]]:
        """A function that names an option is told the usual choice, and has no other."""
        return {
            option: choices[:1] if option in self._named[op] else choices
            for option, choices in self._profile.permitted(op, args).items()
        }

    def _choice(
        self, op: str, option: str, dtypes: tuple[str, ...], choices: tuple[str, ...]
    ) -> str:
        conventions = area_of(op).conventions
        subject = f"{conventions.subject(option, dtypes)} {option}"
        key = op, subject, choices
        for probe in () if key in self._chosen else conventions.probes(op, option, dtypes):
            call = Call(op, self._profile.usual_options(*probe) | probe.args | {option: choices[0]})
            if answer := self._answer(option, call):
                free = self._free_choices(*call) | {option: choices}
                candidates = [dict(zip(free, own, strict=True)) for own in product(*free.values())]
                best, share = _closest(call, answer, candidates)
                self._chosen[key] = best[option]
                self.found[subject] = _in_words(op, best[option], share)
                break
        return self._chosen.get(key, choices[0])

    def _answer(self, option: str, probe: Call) -> Answer | None:
        key = probe.op, option, OPERATIONS[probe.op].dtypes(probe.args)
        if key in self._declined or not self._profile.covers(*probe):
            return None
        answer = self._ask(probe)
        if answer.status == "result":
            return answer
        self._declined.add(key)
        return None


def observed(option: str, call: Call, answer: Answer) -> str:
    """Name the choice that a call makes where the standard leaves it open."""
    operation = OPERATIONS[call.op]
    if option not in operation.parameters or answer.status != "result":
        return ""
    if operation.elementwise:
        some = sample(np.arange(length(call)), _SAMPLE)
        call, answer = part(call, some), Answer("result", part_of_result(answer.result, some))
    candidates = [{option: choice} for choice in operation.parameters[option].choices]
    best, share = _closest(call, answer, candidates)
    return f"{option}: {'no one convention' if share else _in_words(call.op, best[option], 0)}"


def _closest(call: Call, answer: Answer, candidates: Sequence[Values]) -> tuple[Values, float]:
    """The first candidate that differs least from the answer, and the share in which it does."""
    shares = []
    for candidate in candidates:
        shares.append(_share_that_differs(Call(call.op, call.args | candidate), answer))
        if not shares[-1]:
            break
    return candidates[shares.index(min(shares))], min(shares)


def _share_that_differs(call: Call, answer: Answer) -> float:
    """Of the part that differs most. A single number counts as one item among all the others."""
    right = right_answer(call)
    if right.status != "result":
        return np.inf
    wrong = Expectation(Step(call, right.result)).wrong_items(answer.result)
    items = sum(np.size(value) for value in right.result.values())
    return max(
        float(np.mean(flags) if np.ndim(right.result[name]) else flags / items)
        for name, flags in wrong.items()
    )


def _in_words(op: str, choice: str, share: float) -> str:
    conventions = area_of(op).conventions
    if share > conventions.most_exceptions:
        return NONE_KNOWN
    return conventions.words.get(choice, choice) + (WITH_EXCEPTIONS if share else "")
