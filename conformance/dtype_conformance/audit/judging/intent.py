"""Tell a converter's purpose from its faults, which one tensor alone cannot.

A converter treats each tensor of a kind alike. So what all the tensors of a kind show, while others
of their dtype are sound, was meant. Where we cannot follow it, they count as not paired.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from dtype_conformance.audit.judging.verdicts import Verdict, judge
from dtype_conformance.audit.pairing.adjustments import MOST_MATCHED, fitted_row_factors
from dtype_conformance.audit.pairing.arrangements import tamed
from dtype_conformance.audit.pairing.names import kind_of
from dtype_conformance.audit.pairing.views import row_factors
from dtype_conformance.audit.reading.stored import PIECE
from dtype_reference.dtypes import Array

# Tensors with a correlation over this hold the same weights, however badly.
RELATED = 0.3


def settled(verdicts: Sequence[Verdict], pool: Executor) -> Iterator[Verdict]:
    """The verdicts that stand. One without a view is of a tensor that could not be paired."""
    kinds = defaultdict(list)
    for verdict in verdicts:
        kinds[kind_of(verdict.tensor.name)].append(verdict)
    sound_dtypes = {v.tensor.dtype for v in verdicts if v.holds_its_source}
    is_quantised = any(v.tensor.precision for v in verdicts)
    factors = [v.view.column_factors for v in verdicts if v.view and v.holds_its_source]
    moved = [own for own in factors if own is not None]

    for siblings in kinds.values():
        causes = {(v.fault.cause if v.fault else None) for v in siblings}
        is_habit = len(siblings) > 1 and len(causes) == 1
        for verdict in siblings:
            cause = verdict.fault.cause if verdict.fault else None
            if cause == "narrower" and is_quantised and "float16" in verdict.cast:
                yield replace(verdict, fault=None)  # as from llama.cpp's intermediate file
            elif cause == "factor" and is_habit and verdict.tensor.dtype in sound_dtypes:
                yield _unpaired(verdict, "multiplied by a constant, in every layer")
            elif not verdict.is_unexplained:
                yield verdict
            elif cancelled := _cancelled(verdict, moved, pool):
                yield cancelled
            elif is_habit and sound_dtypes and _is_wholly_changed(verdict):
                yield _unpaired(verdict, "unlike their namesakes in the source, in every layer")
            elif not any(v.holds_its_source for v in siblings) and _is_rearranged(verdict):
                yield _unpaired(verdict, "rearranged in a way that was not followed")
            else:
                yield verdict


def _unpaired(verdict: Verdict, remark: str) -> Verdict:
    return replace(verdict, view=None, fault=None, remark=remark)


def _is_wholly_changed(verdict: Verdict) -> bool:
    if verdict.tensor.precision or verdict.tensor.rows > 1:
        return abs(verdict.tally.correlation) < RELATED
    return True


def _cancelled(verdict: Verdict, moved: list[Array], pool: Executor) -> Verdict | None:
    """Its verdict if its elements or rows were divided by what a matrix's columns have gained."""
    tensor, view = verdict.tensor, verdict.view
    assert view is not None
    is_vector = tensor.rows == 1
    length = tensor.columns if is_vector else tensor.rows
    gained = [np.log(np.abs(factors)) for factors in moved if len(factors) == length]
    if not gained or tensor.rows > view.rows or tensor.columns > PIECE:
        return None
    if is_vector:
        whole = range(1), range(length)
        own = row_factors(tensor.read(*whole).T, view.read(*whole).T)
    else:
        own = fitted_row_factors(tensor, view)
    if not any(np.corrcoef(np.log(np.abs(own)), factors)[0, 1] < -0.8 for factors in gained):
        # Some norms add 1 to their weight, and then the factor does not show.
        return (
            _unpaired(verdict, "changed, in a file with rescaled channels") if is_vector else None
        )
    column_factors = own if is_vector else np.ones(tensor.columns, np.float32)
    return judge(tensor, replace(view, column_factors=column_factors), pool)


def _is_rearranged(verdict: Verdict) -> bool:
    tensor, view, tally = verdict.tensor, verdict.view, verdict.tally
    assert view is not None
    if tensor.precision or tensor.size > 8 * PIECE:
        is_too_large = max(tensor.rows, tensor.columns) > MOST_MATCHED or not tensor.precision
        own_energy = tally.error - tally.energy + 2 * tally.product
        return is_too_large and abs(own_energy - tally.energy) < 0.02 * tally.energy
    if tensor.rows > view.rows:
        return False
    whole = range(tensor.rows), range(tensor.columns)
    own, theirs = (np.sort(tamed(matrix.read(*whole)), axis=None) for matrix in (tensor, view))
    return bool(np.allclose(own, theirs, rtol=2**-8, atol=2**-24))
