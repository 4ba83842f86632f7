"""Tell a converter's purpose from its faults, which one tensor alone cannot.

A converter treats each tensor of a kind alike. So what all the tensors of a kind show, while others
of their dtype are sound, was meant. Where we cannot follow it, they count as not paired.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from dtype_conformance.audit.judging.channels import is_rescaled, with_factors_followed
from dtype_conformance.audit.judging.verdicts import Verdict
from dtype_conformance.audit.pairing.adjustments import MOST_MATCHED
from dtype_conformance.audit.pairing.arrangements import tamed
from dtype_conformance.audit.pairing.names import kind_of
from dtype_conformance.audit.reading.stored import PIECE


def settled(verdicts: Sequence[Verdict], pool: Executor) -> Iterator[Verdict]:
    """The verdicts that stand. One without a view is of a tensor that could not be paired."""
    rescaled_lengths = {verdict.tensor.columns for verdict in verdicts if is_rescaled(verdict)}
    # Mild factors are lost in the error of a matrix with few bits, and show only in its norm.
    may_be_rescaled = {
        verdict.tensor.columns
        for verdict in verdicts
        if verdict.tensor.precision and verdict.tensor.precision.encoder == "may move"
    }
    verdicts = with_factors_followed(verdicts, pool)
    kinds = defaultdict(list)
    for verdict in verdicts:
        kinds[kind_of(verdict.tensor.name)].append(verdict)
    sound_dtypes = {v.tensor.dtype for v in verdicts if v.holds_its_source}
    is_quantised = any(v.tensor.precision for v in verdicts)

    for siblings in kinds.values():
        causes = {(v.fault.cause if v.fault else None) for v in siblings}
        is_uniform = len(siblings) > 1 and len(causes) == 1
        for verdict in siblings:
            is_habit = is_uniform and verdict.tensor.dtype in sound_dtypes
            cause = verdict.fault.cause if verdict.fault else None
            if cause == "narrower" and is_quantised and "float16" in verdict.cast:
                yield replace(verdict, fault=None)  # as from llama.cpp's intermediate file
            elif cause == "factor" and is_habit:
                yield _unpaired(verdict, "multiplied by a constant, in every layer")
            elif not verdict.is_unexplained:
                yield verdict
            elif verdict.tensor.rows == 1 and verdict.tensor.columns in rescaled_lengths:
                # Some norms add 1 to their weight, and then the factor does not show.
                yield _unpaired(verdict, "changed, in a file with rescaled channels")
            elif _is_mildly_changed(verdict) and verdict.tensor.columns in may_be_rescaled:
                yield _unpaired(verdict, "changed a little, as by the factors of AWQ")
            elif is_habit and not verdict.is_akin:
                yield _unpaired(verdict, "unlike their namesakes in the source, in every layer")
            elif not any(v.holds_its_source for v in siblings) and _is_rearranged(verdict):
                yield _unpaired(verdict, "rearranged in a way that was not followed")
            else:
                yield verdict


def _unpaired(verdict: Verdict, remark: str) -> Verdict:
    return replace(verdict, view=None, fault=None, remark=remark)


def _is_mildly_changed(verdict: Verdict) -> bool:
    return verdict.tensor.rows == 1 and verdict.tally.error < 0.15**2 * verdict.tally.energy


def _is_rearranged(verdict: Verdict) -> bool:
    tensor, view, tally = verdict.tensor, verdict.view, verdict.tally
    assert view is not None
    if tensor.precision or tensor.size > 8 * PIECE:
        is_too_large = max(tensor.rows, tensor.columns) > MOST_MATCHED or not tensor.precision
        keeps_energy = abs(tally.own_energy - tally.energy) < 0.02 * tally.energy
        return is_too_large and keeps_energy and not verdict.is_akin
    if tensor.rows > view.rows:
        return False
    whole = range(tensor.rows), range(tensor.columns)
    own, theirs = (np.sort(tamed(matrix.read(*whole)), axis=None) for matrix in (tensor, view))
    return bool(np.allclose(own, theirs, rtol=2**-8, atol=2**-24))
