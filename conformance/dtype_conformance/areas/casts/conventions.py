"""Find the conventions that a cast follows, so that each check can hold it to them.

Where a profile permits several conventions and the adapter cannot be told which to use, a few
probing casts find the one that it follows. Every check then holds it to that one. Probing first
keeps a verdict the same whichever other checks run.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from dtype_conformance.areas.casts.grids import inputs_of_kinds
from dtype_conformance.judging.expectation import Expectation
from dtype_conformance.planning.grids import sample
from dtype_conformance.planning.pieces import part, part_of_result
from dtype_spec.calls import Answer, Call, Step
from dtype_spec.operations import OPERATIONS
from dtype_spec.profiles import Profile

Convention = dict[str, str]

WORDS = {
    "nearest-even": "to nearest, ties to even",
    "nearest-away": "to nearest, ties away from zero",
    "toward-zero": "toward zero",
    "up": "up",
    "down": "down",
    "chop": "keeps the top bits",
    "nonsaturate": "does not saturate",
    "saturate": "saturates",
    "saturate-finite": "saturates, but not infinity",
    "keep": "kept",
    "flush": "flushed",
    "flush-inputs": "flushed in inputs",
    "flush-results": "flushed in results",
}

# The inputs that tell an option's choices apart.
_PROBED_KINDS = {
    "rounding": ("tie", "inexact"),
    "overflow": ("overflow", "near-overflow", "infinity"),
    "subnormals": ("subnormal", "exact"),
}
# The sources that show a format's overflow best.
_OVERFLOW_SOURCES = ("float32", "float64", "bfloat16", "float16")


class Conventions:
    """`named` has the options that the cast names, and `ask` makes one call."""

    def __init__(
        self,
        profile: Profile,
        named: list[str],
        ask: Callable[[Call], Answer],
        found: dict[str, str],
    ) -> None:
        self._profile, self._named, self._ask = profile, named, ask
        self._found = found  # gains "float8_e4m3fn overflow": "saturates"
        self._settled: dict[tuple[str, str], Convention] = {}
        self._overflows: dict[tuple[str, tuple[str, ...]], str] = {}

    def settled(self, source: str, target: str) -> Convention:
        """The convention that this cast is held to when a check names none."""
        if (source, target) not in self._settled:
            self._settled[source, target] = self._settle(source, target)
        return self._settled[source, target]

    def _settle(self, source: str, target: str) -> Convention:
        choices = self._choices(source, target)
        if len(choices["overflow"]) > 1:
            choices["overflow"] = (self._overflow(source, target, choices["overflow"]),)
        convention = {option: permitted[0] for option, permitted in choices.items()}
        for option, permitted in choices.items():
            if len(permitted) > 1:
                convention[option] = self._probe(option, source, target, choices) or permitted[0]
        return convention

    def _choices(self, source: str, target: str) -> dict[str, tuple[str, ...]]:
        permitted = self._profile.permitted("cast", {"source": source, "target": target})
        return {o: choices[:1] if o in self._named else choices for o, choices in permitted.items()}

    def _overflow(self, source: str, target: str, permitted: tuple[str, ...]) -> str:
        for probe_source in (*_OVERFLOW_SOURCES, source):
            if (target, permitted) in self._overflows:
                break
            choices = self._choices(probe_source, target) | {"overflow": permitted}
            if choice := self._probe("overflow", probe_source, target, choices):
                self._overflows[target, permitted] = choice
        return self._overflows.get((target, permitted), permitted[0])

    def _probe(
        self,
        option: str,
        source: str,
        target: str,
        choices: dict[str, tuple[str, ...]],
    ) -> str | None:
        """The choice for this option that explains most answers, if there are answers."""
        kinds = _PROBED_KINDS[option]
        codes = np.concatenate([sample(inputs_of_kinds(source, target, (k,)), 256) for k in kinds])
        if not codes.size or not self._profile.covers("cast", {"source": source, "target": target}):
            return None
        candidates = [dict(zip(choices, c, strict=True)) for c in product(*choices.values())]
        args = {"source": source, "target": target, "codes": codes, "profile": self._profile.name}
        call = Call("cast", args | candidates[0])
        answer = self._ask(call)
        if answer.status != "result":
            return None
        best, misses = _closest(call, answer, candidates)
        exceptions = ", with exceptions" if misses else ""
        self._found[f"{subject(option, source, target)} {option}"] = (
            WORDS[best[option]] + exceptions
        )
        return best[option]


def subject(option: str, source: str, target: str) -> str:
    """What makes this choice once. A format has one overflow convention, whatever the source."""
    return target if option == "overflow" else f"{source} to {target}"


def habit(option: str, call: Call, answer: Answer) -> str:
    """Name the convention that a cast follows where the standard leaves it open."""
    some = sample(np.arange(len(answer.result["codes"])), 512)
    choices = OPERATIONS["cast"].parameters[option].choices
    candidates = [{option: choice} for choice in choices if choice != "chop"]
    sampled = Answer("result", part_of_result(answer.result, some))
    best, misses = _closest(part(call, some), sampled, candidates)
    return f"{option}: {'no one convention' if misses else WORDS[best[option]]}"


def _closest(
    call: Call, answer: Answer, candidates: Sequence[Convention]
) -> tuple[Convention, int]:
    """The first convention that differs least from the answer, and on how many inputs it does."""
    misses = []
    for candidate in candidates:
        expectation = Expectation(Step(Call(call.op, call.args | candidate)))
        misses.append(int(expectation.wrong(answer).sum()))
        if not misses[-1]:
            break
    return candidates[misses.index(min(misses))], min(misses)
