"""Fill in the options that a call leaves out, from the profile and from what the library does.

Where a profile permits several conventions and the adapter cannot be told which to use, a few
probing casts find the one that it follows. Every check then holds it to that one. Probing first
keeps a verdict the same whichever other checks run.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from dtype_conformance.grids.casts import inputs_of_kinds
from dtype_conformance.grids.common import sample
from dtype_conformance.judge import wrong_inputs
from dtype_conformance.oracle import right_answer
from dtype_spec.calls import Answer, Call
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
# A format has one overflow convention, whatever the source. These sources show it best.
_OVERFLOW_SOURCES = ("float32", "float64", "bfloat16", "float16")


class Conventions:
    """`offered` has the options that each operation names; `ask` makes one call."""

    def __init__(
        self, profile: Profile, offered: dict[str, list[str]], ask: Callable[[Call], Answer]
    ) -> None:
        self.found: dict[str, str] = {}  # "float8_e4m3fn overflow": "saturates"
        self._profile = profile
        self._offered = offered
        self._ask = ask
        self._settled: dict[tuple[str, str], Convention] = {}
        self._overflows: dict[tuple[str, tuple[str, ...]], str] = {}

    def complete(self, call: Call) -> Call | None:
        """The call with every option set, or None if the adapter cannot express it."""
        if call.op not in self._offered:
            return None
        usual = self._profile.usual_options(*call)
        if call.op == "cast":
            usual |= self.settled(call.args["source"], call.args["target"])
        for option, default in usual.items():
            if call.args.get(option, default) != default and option not in self._offered[call.op]:
                return None
        return Call(call.op, usual | call.args)

    def as_sent(self, call: Call) -> Call:
        """The call without the options that the adapter does not name."""
        if not OPERATIONS[call.op].options:
            return call
        unnamed = {option.name for option in OPERATIONS[call.op].options}
        unnamed.difference_update(self._offered[call.op])
        return Call(call.op, {k: v for k, v in call.args.items() if k not in unnamed})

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
                subject = f"{source} to {target}"
                convention[option] = (
                    self._probe(subject, option, source, target, choices) or permitted[0]
                )
        return convention

    def _choices(self, source: str, target: str) -> dict[str, tuple[str, ...]]:
        return {
            option: permitted[:1] if option in self._offered["cast"] else permitted
            for option, permitted in self._profile.permitted(source, target).items()
        }

    def _overflow(self, source: str, target: str, permitted: tuple[str, ...]) -> str:
        for probe_source in (*_OVERFLOW_SOURCES, source):
            if (target, permitted) in self._overflows:
                break
            choices = self._choices(probe_source, target) | {"overflow": permitted}
            if choice := self._probe(target, "overflow", probe_source, target, choices):
                self._overflows[target, permitted] = choice
        return self._overflows.get((target, permitted), permitted[0])

    def _probe(
        self,
        subject: str,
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
        answer = self._ask(self.as_sent(call))
        if answer.status != "result":
            return None
        best, misses = closest(call, answer, candidates)
        exceptions = ", with exceptions" if misses else ""
        self.found[f"{subject} {option}"] = WORDS[best[option]] + exceptions
        return best[option]


def closest(call: Call, answer: Answer, candidates: Sequence[Convention]) -> tuple[Convention, int]:
    """The first convention that differs least from the answer, and on how many inputs it does."""
    misses = []
    for candidate in candidates:
        right = right_answer(Call(call.op, call.args | candidate))
        misses.append(int(wrong_inputs(call, right, answer).sum()))
        if not misses[-1]:
            break
    return candidates[misses.index(min(misses))], min(misses)
