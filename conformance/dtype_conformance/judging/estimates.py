"""How large a fault in random answers is, as bounds that hold in every run.

Each size lies between a least and a most, but for a chance of about 10**-9. So if the least of one
run is over the most of another, the fault has really grown.
"""

import math
import re
from typing import Any, NamedTuple

import numpy as np

from dtype_conformance.expectation import Breach, Observation
from dtype_spec.operations import OPERATIONS

_NUMBER = r"\d+(?:\.\d+)?(?:e[-+]\d+)?"
_SIZE = re.compile(rf"([a-z][a-z ]*) ({_NUMBER}) to ({_NUMBER})")
_BORDERLINE = ", borderline"
# The pattern of an estimate's text.
ESTIMATE = rf"{_SIZE.pattern}(, {_SIZE.pattern})*({_BORDERLINE})?"
# By Chernoff's bound, the root of a count is this far from its mean's with a chance under 10**-9.
_DOUBT_OF_A_ROOT = 4.6


class Estimate(NamedTuple):
    sizes: dict[str, tuple[float, float]]  # by name, the least and the most
    is_borderline: bool  # another run may not show the fault at all

    def __str__(self) -> str:
        sizes = (f"{name} {least:.4g} to {most:.4g}" for name, (least, most) in self.sizes.items())
        return ", ".join(sizes) + (_BORDERLINE if self.is_borderline else "")

    def is_worse_than(self, known: "Estimate") -> bool:
        """Whether it is surely larger in some size, or is another kind of fault altogether."""
        shared = self.sizes.keys() & known.sizes.keys()
        return not shared or any(self.sizes[name][0] > known.sizes[name][1] for name in shared)


def read_estimate(fingerprint: str) -> Estimate | None:
    """The one that ends this text, after a semicolon."""
    text = fingerprint.partition(";")[2]
    sizes = {name: (float(least), float(most)) for name, least, most in _SIZE.findall(text)}
    return Estimate(sizes, text.endswith(_BORDERLINE)) if sizes else None


def estimate_of(faults: list[Observation]) -> Estimate | None:
    """Of a check's wrong answers, if they are random and can all be measured in one way."""
    for fault in faults:
        if not OPERATIONS[fault.step.call.op].is_random or fault.answer.status != "result":
            return None
    breaches = [fault.expectation.breach(fault.answer) for fault in faults]
    measured = [breach for breach in breaches if breach and breach.sizes]
    if len(measured) == len(faults):
        return _greatest(measured)
    flags = list(map(_wrong_elements, faults, breaches))
    if not all(isinstance(own, np.ndarray) for own in flags):
        return None
    root = math.sqrt(sum(map(np.count_nonzero, flags)))
    least, most = max(root - _DOUBT_OF_A_ROOT, 0) ** 2, (root + _DOUBT_OF_A_ROOT) ** 2
    return Estimate({"wrong elements": (least, most)}, is_borderline=least == 0)


def _greatest(breaches: list[Breach]) -> Estimate:
    sizes: dict[str, tuple[float, float]] = {}
    for breach in breaches:
        for name, (least, most) in breach.sizes.items():
            other_least, other_most = sizes.get(name, (0, 0))
            sizes[name] = max(least, other_least), max(most, other_most)
    return Estimate(sizes, all(breach.is_borderline for breach in breaches))


def _wrong_elements(fault: Observation, breach: Breach | None) -> Any:
    """An array of flags, unless no one element is to blame."""
    if breach:
        return breach.wrong
    by_part = fault.expectation.wrong_items(fault.answer.result)
    return next(iter(by_part.values()), None)
