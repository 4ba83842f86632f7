"""The cast that a sweep asks for, and the judging of its answers."""

from dataclasses import dataclass, field

import numpy as np

from dtype_conformance.areas.casts.input_kinds import KINDS, classify
from dtype_conformance.expectation import Expectation
from dtype_reference.dtypes import Array, code_type, lookup
from dtype_spec.calls import Answer, Call, Step
from dtype_spec.defined import Tables

Options = dict[str, str]


@dataclass(frozen=True)
class Question:
    source: str
    target: str
    options: Options  # all of them, as the cast is held to them
    named: list[str]  # the options that the implementation is told
    # By kind of input. A kind that has no rule is not judged, and so not asked.
    rules: dict[str, str]
    either: dict[str, list[Options]]  # other options, any of which a single answer may follow
    defined: Tables = field(default_factory=dict)  # of its dtypes, those that a user defines

    def call(self, codes: Array) -> Call:
        codes = codes.astype(code_type(lookup(self.source)), copy=False)
        args = {"source": self.source, "target": self.target, "codes": codes}
        return Call("cast", args | self.options)

    def as_sent(self, codes: Array) -> Call:
        unnamed = self.options.keys() - self.named
        return Call("cast", {k: v for k, v in self.call(codes).args.items() if k not in unnamed})

    def expectation(self, codes: Array, kind: str | None = None) -> Expectation:
        """What is acceptable for inputs of this kind. Without one, the usual answers alone."""
        return Expectation(Step(self.call(codes)), self.either.get(kind or "", ()))

    def kinds(self, codes: Array) -> Array:
        return classify(self.source, self.target, self.call(codes).args["codes"])

    def judged(self, codes: Array) -> Array:
        """Which of these inputs a rule speaks of."""
        has_rule = np.array([kind in self.rules for kind in KINDS])
        return np.ones(codes.size, bool) if has_rule.all() else has_rule[self.kinds(codes)]

    def wrong(self, codes: Array, got: Array) -> Array:
        """Which of these answers to judged inputs are wrong."""
        wrong = self.expectation(codes).wrong(Answer("result", {"codes": got}))[: codes.size]
        kinds = self.kinds(codes) if self.either and wrong.any() else None
        for kind in self.either if kinds is not None else ():
            if (doubtful := wrong & (kinds == KINDS.index(kind))).any():
                answer = Answer("result", {"codes": got[doubtful]})
                wrong[doubtful] = self.expectation(codes[doubtful], kind).wrong(answer)
        return wrong
