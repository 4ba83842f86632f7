"""What a sound converter may have done to a tensor that is unlike its view of the source.

Each is fitted to the weights, and counts only if the tensor is then measured to be nearer.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dtype_conformance.audit.pairing.arrangements import tamed
from dtype_conformance.audit.pairing.views import LEAST_FACTOR, View, row_factors
from dtype_conformance.audit.reading.stored import PIECE, as_slice, spans
from dtype_conformance.audit.reading.tensors import Tensor
from dtype_reference.dtypes import Array

# Rows are matched by this many random sums of each, which keep the distances between them.
_SKETCH = 96
# The time to match rows goes with the square of their number.
MOST_MATCHED = 2**16
# A converter moves many rows or none, so a few that have changed places are a fault.
_LEAST_MOVED = 1 / 16


def shifted(tensor: Tensor, view: View) -> View | None:
    if tensor.precision or view.shift:
        return None
    rows, columns = next(tensor.pieces())
    values = tensor.read(rows, columns)
    differences = tamed(values - view.beside(values, rows, columns))
    shift = float(f"{np.median(differences):.4g}")
    spread = np.quantile(np.abs(differences - shift), 0.9)
    return replace(view, shift=shift) if abs(shift) > 10 * spread else None


def negative_exp(tensor: Tensor, view: View) -> View | None:
    return replace(view, negative_exp=True) if "A_log" in view.names[0] else None


def with_rows_matched(tensor: Tensor, view: View) -> View | None:
    if not 1 < tensor.rows <= view.rows <= MOST_MATCHED or tensor.columns > PIECE:
        return None
    whole, columns = replace(view, first_row=0, row_order=None), range(tensor.columns)
    sketches = []
    for matrix in tensor, whole:
        sketch = np.zeros((matrix.rows, _SKETCH), np.float32)
        for some in spans(columns, PIECE // 16):
            mixer = _mixer(some)
            for rows in spans(range(matrix.rows), max(PIECE // len(some), 1)):
                sketch[as_slice(rows)] += tamed(matrix.read(rows, some)) @ mixer
        sketches.append(sketch)
    now = view.first_row + np.arange(tensor.rows) if view.row_order is None else view.row_order
    order = _matched(sketches[0], sketches[1], now)
    return None if order is None else replace(view, row_order=order)


def with_columns_matched(tensor: Tensor, view: View) -> View | None:
    if tensor.rows > view.rows or not 1 < tensor.columns <= MOST_MATCHED:
        return None
    plain = replace(view, column_order=None)
    if tensor.rows == 1:
        own, theirs = (m.read(range(1), range(tensor.columns))[0] for m in (tensor, plain))
        ranked = np.argsort(theirs, kind="stable")[np.argsort(np.argsort(own, kind="stable"))]
        is_same = np.allclose(own, theirs[ranked], rtol=2**-8, atol=0)
        is_many = np.mean(own != theirs) > _LEAST_MOVED
        return replace(view, column_order=ranked) if is_same and is_many else None
    sketches = [np.zeros((tensor.columns, _SKETCH), np.float32) for _ in range(2)]
    for rows in spans(range(tensor.rows), min(max(PIECE // tensor.columns, 1), PIECE // 16)):
        for sketch, read in zip(sketches, (tensor.read, plain.read), strict=True):
            sketch += tamed(read(rows, range(tensor.columns))).T @ _mixer(rows)
    order = _matched(sketches[0], sketches[1], np.arange(tensor.columns))
    return None if order is None else replace(view, column_order=order)


def _mixer(span: range) -> Array:
    return np.random.default_rng(span.start).standard_normal((len(span), _SKETCH), np.float32)


def _matched(ours: Array, theirs: Array, now: Array) -> Array | None:
    """For each of our rows one of theirs, and none twice. None unless many move."""
    energies = (ours**2).sum(axis=1)
    present = ((ours - theirs[now]) ** 2).sum(axis=1)

    def is_better(rows: Array, distances: Array) -> Array:
        return np.asarray(distances < np.minimum(present[rows], energies[rows]) / 2)

    worst = np.argsort(-np.nan_to_num(present / energies))[: max(len(ours) // 16, 8)]
    probes = worst[:: max(len(worst) // 16, 1)]
    if is_better(probes, _nearest(ours[probes], theirs)[1]).mean() < 0.5:
        return None

    order = np.full(len(ours), -1)
    waiting, free = np.arange(len(ours)), np.arange(len(theirs))
    # Of rows that want the same one, the nearest gets it, and the others choose again.
    for _ in range(8):
        if len(waiting):
            wanted, distances = _nearest(ours[waiting], theirs[free])
            ranking = np.argsort(distances)
            taken, firsts = np.unique(wanted[ranking], return_index=True)
            order[waiting[ranking[firsts]]] = free[taken]
            waiting, free = np.flatnonzero(order < 0), np.delete(free, taken)
    order[waiting] = free[: len(waiting)]
    return order if np.mean(order != now) >= _LEAST_MOVED else None


def _nearest(ours: Array, theirs: Array) -> tuple[Array, Array]:
    """For each of our rows, the nearest of theirs and its squared distance."""
    energies = (theirs**2).sum(axis=1)
    nearest = np.empty(len(ours), np.intp)
    for rows in spans(range(len(ours)), max(4 * PIECE // len(theirs), 1)):
        nearest[as_slice(rows)] = (energies - 2 * ours[as_slice(rows)] @ theirs.T).argmin(axis=1)
    return nearest, ((ours - theirs[nearest]) ** 2).sum(axis=1)


def rescaled(tensor: Tensor, view: View) -> View | None:
    """AWQ and SmoothQuant multiply each column by a factor, and divide what feeds it by that.

    A wrong scale is also a factor, but one that neighbouring columns share.
    """
    if view.column_factors is not None:
        return None
    if not 16 <= tensor.rows <= view.rows or not 16 <= tensor.columns <= PIECE:
        return None
    factors = np.ones(tensor.columns, np.float32)
    for _ in range(3):
        products, energies, own_energies = np.zeros((3, tensor.columns))
        for values, source in _boxes(tensor, view):
            source *= row_factors(values, source * factors)[:, np.newaxis]
            products += np.einsum("ij,ij->j", values, source)
            energies += np.einsum("ij,ij->j", source, source)
            own_energies += np.einsum("ij,ij->j", values, values)
        factors = (products / energies).astype(np.float32)
        is_lost = ~(np.abs(factors) > LEAST_FACTOR)
        factors[is_lost] = 1
        steps = np.abs(np.diff(np.log(np.abs(factors))))
        noise = np.sqrt(np.abs(own_energies * energies / products**2 - 1) / tensor.rows)
        if np.mean(steps > 0.03 + 2 * (noise[1:] + noise[:-1])) < 0.2 or is_lost.mean() > 0.25:
            return None
    return replace(view, column_factors=factors)


def fitted_row_factors(tensor: Tensor, view: View) -> Array:
    return np.concatenate([row_factors(*pair) for pair in _boxes(tensor, view)])


def _boxes(tensor: Tensor, view: View) -> Iterator[tuple[Array, Array]]:
    for rows, columns in tensor.pieces():
        yield tamed(tensor.read(rows, columns)), tamed(view.read(rows, columns))
