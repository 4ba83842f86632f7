"""The usual arrangements of a source's tensor, and which of them a sample of weights bears out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dtype_conformance.audit.pairing.views import Sheet, View, sheets_of
from dtype_conformance.audit.reading.tensors import Tensor
from dtype_reference.dtypes import Array

SAMPLE_COLUMNS = 256
# Two samples are alike under this `distance`.
ALIKE = 0.5
_NEARLY_EQUAL = 0.02
_LARGEST_HEAD = 512
_SAMPLE_ROWS = 24
# A vocabulary is padded to a round number of rows, or its padding is cut off.
_MOST_PADDING = 1 / 8


def tamed(values: Array) -> Array:
    """As float32, without what would overflow a sum of squares."""
    return np.where(np.abs(values) < 1e15, values, 0).astype(np.float32)


def distance(values: Array, source: Array) -> float:
    """From 0 for equal samples to about 1 for unrelated ones. A few wild values do not count."""
    values, source = tamed(values), tamed(source)
    if most := np.abs(source).max():
        values = values.clip(-most, most)
    energy = float(np.vdot(values, values) + np.vdot(source, source))
    return float(np.square(values - source).sum()) / energy if energy else 0.0


def fitting_views(tensor: Tensor, source: Tensor) -> list[View]:
    """The ways in which the whole of a source has this tensor's shape."""
    sheets = [sheet for sheet in sheets_of(source) if sheet.columns == tensor.columns]
    padding = _MOST_PADDING * tensor.rows
    sheets = [sheet for sheet in sheets if abs(sheet.rows - tensor.rows) <= padding]
    if source.size == tensor.size > 0 and source.columns != tensor.columns:
        sheets.append(Sheet(source, reshaped=tensor.columns))
    return [View((sheet,)) for sheet in sheets]


def rotary_views(tensor: Tensor, view: View) -> Iterator[View]:
    """Rotary embeddings pair a head's rows as two halves, or as neighbours."""
    if view.row_order is not None or view.rows - view.first_row < tensor.rows:
        return
    for head in range(4, min(tensor.rows, _LARGEST_HEAD) + 1, 2):
        if tensor.rows % head == 0:
            rows = view.first_row + np.arange(tensor.rows)
            for split in {(2, head // 2), (head // 2, 2)}:
                yield replace(view, row_order=rows.reshape(-1, *split).swapaxes(1, 2).ravel())


def nearest_view(tensor: Tensor, views: list[View]) -> tuple[View, float]:
    """Of these views and their rotary orders, the nearest to the tensor, and its distance."""
    rows = range(min(tensor.rows, _LARGEST_HEAD, *(view.rows for view in views)))
    columns = range(min(tensor.columns, SAMPLE_COLUMNS))
    picked = np.unique(np.linspace(0, len(rows) - 1, _SAMPLE_ROWS).astype(int))
    sample = tensor.read(rows, columns)[picked]
    scored = []
    for view in views:
        # A head that begins within the sample may end beyond it.
        reach = range(min(tensor.rows, 2 * _LARGEST_HEAD, view.rows - view.first_row))
        source = view.read(reach, columns)
        own = distance(sample, source[picked])
        scored.append((view, own))
        if own < _NEARLY_EQUAL:
            break
        for rotary in rotary_views(tensor, view):
            assert rotary.row_order is not None
            other = distance(sample, source[rotary.row_order[picked] - view.first_row])
            if other < 0.8 * own:
                scored.append((rotary, other))
    best = min(scored, key=lambda pair: pair[1])
    return best if best[1] < 0.8 else scored[0]
