"""Follow the factors that AWQ and SmoothQuant move from one tensor to the next.

A matrix's columns gain factors, and what feeds them is divided by the same: the elements of a norm
or of a bias, or the rows of another matrix.
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from dtype_conformance.audit.judging.causes import Fault
from dtype_conformance.audit.judging.verdicts import Verdict, judge
from dtype_conformance.audit.pairing.adjustments import fitted_row_factors
from dtype_conformance.audit.pairing.names import layer_of
from dtype_conformance.audit.pairing.views import row_factors
from dtype_conformance.audit.reading.stored import PIECE
from dtype_conformance.audit.reading.tensors import Tensor
from dtype_reference.dtypes import Array

# Clipping and rounding shrink a fitted factor by less than this, as a logarithm.
_MOST_LEFT_OVER = 0.2
# Factors that are spread no further than this are one and the same.
_TIGHT = 0.02


def is_rescaled(verdict: Verdict) -> bool:
    view = verdict.view
    return bool(view and view.column_factors is not None and verdict.holds_its_source)


def with_factors_followed(verdicts: Sequence[Verdict], pool: Executor) -> list[Verdict]:
    # All factors are held as logarithms.
    gained = {v.tensor: _gained(v) for v in verdicts if is_rescaled(v)}
    if not gained:
        return list(verdicts)
    changed = [v for v in verdicts if is_rescaled(v) or v.is_unexplained]
    outputs = {v.tensor: own for v in changed if (own := _output_factors(v)) is not None}
    feeds = {}
    for matrix, own in gained.items():
        near = (t for t in outputs if t is not matrix and _in_one_layer(t, matrix))
        # The two norms of a layer may have nearly the same factors.
        spreads = {t: _spread(own + outputs[t]) for t in near if _cancel(own, outputs[t])}
        if spreads:
            feeds[matrix] = min(spreads, key=spreads.__getitem__)

    def followed(verdict: Verdict) -> Verdict:
        tensor, view = verdict.tensor, verdict.view
        if view and tensor in outputs and verdict.is_unexplained:
            near = (own for matrix, own in gained.items() if _in_one_layer(tensor, matrix))
            if not any(_cancel(own, outputs[tensor]) for own in near):
                return verdict
            # A vector's factors are its columns'. A matrix's rows get theirs as it is measured.
            factors = np.exp(outputs[tensor]) if tensor.rows == 1 else np.ones(tensor.columns)
            return judge(tensor, replace(view, column_factors=factors.astype(np.float32)), pool)
        if tensor in gained and tensor not in feeds:
            remark = "rescaled by channel, with no tensor seen to cancel that"
            return replace(verdict, view=None, fault=None, remark=remark)
        # Along a chain that begins at a norm and ends here, the factors come to 1.
        total, link = 0.0, tensor
        for _ in range(2):
            if link in feeds and _spread(gained[link] + outputs[feeds[link]]) < _TIGHT:
                total += float(np.median(gained[link] + outputs[feeds[link]]))
                link = feeds[link]
        if link is tensor or link.rows > 1 or _spread(outputs[tensor]) > _TIGHT:
            return verdict
        total += float(np.median(outputs[tensor]))
        if abs(total) < _MOST_LEFT_OVER:
            return verdict
        how = f"with those that feed it, its factors come to {np.exp(total):.2g}"
        return replace(verdict, fault=Fault("factor", (0, 0), how))

    return [followed(verdict) for verdict in verdicts]


def _in_one_layer(one: Tensor, other: Tensor) -> bool:
    return layer_of(one.name) == layer_of(other.name)


def _gained(verdict: Verdict) -> Array:
    assert verdict.view is not None
    assert verdict.view.column_factors is not None
    return np.asarray(np.log(np.abs(verdict.view.column_factors)))


def _output_factors(verdict: Verdict) -> Array | None:
    tensor, view = verdict.tensor, verdict.view
    if view is None or tensor.rows > view.rows or tensor.columns > PIECE:
        return None
    if tensor.rows > 1:
        return np.asarray(np.log(np.abs(fitted_row_factors(tensor, view))))
    whole = range(1), range(tensor.columns)
    return np.asarray(np.log(np.abs(row_factors(tensor.read(*whole).T, view.read(*whole).T))))


def _cancel(own: Array, theirs: Array) -> bool:
    """Whether two sets of factors cancel, but for a constant."""
    return len(own) == len(theirs) and _spread(own + theirs) < min(_spread(own) / 2, 0.1)


def _spread(logarithms: Array) -> float:
    return float(np.median(np.abs(logarithms - np.median(logarithms))))
