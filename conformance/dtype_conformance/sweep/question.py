"""The cast that a sweep asks for, and the judging of its answers."""

from collections import Counter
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
    # By kind of input. A kind that has no rule is not judged, and so not asked.
    rules: dict[str, str]
    either: dict[str, list[Options]]  # other options, any of which a single answer may follow
    defined: Tables = field(default_factory=dict)  # of its dtypes, those that a user defines

    def call(self, codes: Array) -> Call:
        codes = codes.astype(code_type(lookup(self.source)), copy=False)
        args = {"source": self.source, "target": self.target, "codes": codes}
        return Call("cast", args | self.options)

    def expectation(self, codes: Array, kind: str | None = None) -> Expectation:
        """What is acceptable for inputs of this kind. Without one, the usual answers alone."""
        return Expectation(Step(self.call(codes)), self.either.get(kind or "", ()))

    def kinds(self, codes: Array) -> Array:
        """The index in `KINDS` of each input."""
        return classify(self.source, self.target, self.call(codes).args["codes"])

    def judged(self, codes: Array) -> Array:
        """Which of these inputs a rule speaks of."""
        has_rule = np.array([kind in self.rules for kind in KINDS])
        return np.ones(codes.size, bool) if has_rule.all() else has_rule[self.kinds(codes)]

    def wrong(self, codes: Array, got: Array) -> Array:
        """Which of these answers to judged inputs are wrong."""
        wrong = self.expectation(codes).wrong(Answer("result", {"codes": got}))[: codes.size]
        if not (self.either and wrong.any()):
            return wrong
        kinds = self.kinds(codes)
        for kind in self.either:
            doubtful = wrong & (kinds == KINDS.index(kind))
            if doubtful.any():
                answer = Answer("result", {"codes": got[doubtful]})
                wrong[doubtful] = self.expectation(codes[doubtful], kind).wrong(answer)
        return wrong

    def count_by_rule(self, codes: Array, lengths: Array) -> dict[str, int]:
        """How many inputs each rule judges, where each code stands for `lengths` of its kind."""
        counts: Counter[str] = Counter()
        for kind, count in zip(KINDS, np.bincount(self.kinds(codes), lengths), strict=False):
            if count:
                counts[self.rules[kind]] += int(count)
        return dict(counts)
