"""The answers to one check, as a diagnosis handles them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtype_conformance.expectation import Observation
from dtype_conformance.planning.checks import Check
from dtype_reference.dtypes import Array


class Signature(NamedTuple):
    """An operation with its dtypes or its file format. A fault is named for all of it, or not."""

    op: str
    dtypes: tuple[str, ...]
    format: str

    @property
    def gives_bools(self) -> bool:
        """A bool has one wrong value, so any fault that errs there fits. It must explain all."""
        return self.dtypes[-1:] == ("bool",)


def signature_of(check: Check) -> Signature:
    return Signature(check.ops[0], check.dtypes, check.format)


class Record:
    """Its flags run over the inputs of all the check's steps, in order."""

    def __init__(self, check: Check, observations: Sequence[Observation]) -> None:
        self.check = check
        self.signature = signature_of(check)
        self.observations = observations
        self.wrong: Array = np.concatenate([seen.wrong for seen in observations])

    def split(self, flags: Array) -> list[Array]:
        """The flags of each step."""
        ends = np.cumsum([seen.wrong.size for seen in self.observations])
        return np.split(flags, ends[:-1])

    def narrowed(self, flags: Array) -> list[Observation]:
        """The observations that have any of these inputs, with only those marked as wrong."""
        steps = zip(self.observations, self.split(flags), strict=True)
        return [seen._replace(wrong=own) for seen, own in steps if own.any()]


# Some of the inputs of some checks.
Inputs = dict[Record, Array]


def joined(groups: list[Inputs]) -> Inputs:
    inputs: Inputs = {}
    for group in groups:
        inputs |= {record: own | inputs.get(record, False) for record, own in group.items()}
    return inputs
