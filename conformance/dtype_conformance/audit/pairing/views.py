"""The source's weights, arranged as a converter has arranged them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtype_conformance.audit.reading.stored import PIECE, as_slice, spans
from dtype_conformance.audit.reading.tensors import Tensor
from dtype_reference.dtypes import Array

# A factor under this is no rescaling: the weights were lost.
LEAST_FACTOR = 1e-3


class Sheet(NamedTuple):
    """One tensor of the source as a matrix."""

    tensor: Tensor
    transposed: bool = False  # in its last two axes
    reshaped: int = 0  # into rows of this length

    @property
    def columns(self) -> int:
        return self.reshaped or (self.tensor.shape[-2] if self.transposed else self.tensor.columns)

    @property
    def rows(self) -> int:
        return self.tensor.size // self.columns

    def read(self, rows: range, columns: range) -> Array:
        if self.reshaped:
            some_rows = spans(rows, max(PIECE // self.columns, 1))
            return np.concatenate([self._reshaped(some, columns) for some in some_rows])
        if not self.transposed:
            return self.tensor.read(rows, columns)
        height, width = self.tensor.shape[-2:]
        parts = []
        for matrix, own in _overlaps(rows, [width] * (self.rows // width)):
            shifted = range(matrix * height + columns.start, matrix * height + columns.stop)
            parts.append(self.tensor.read(shifted, own).T)
        return np.ascontiguousarray(np.concatenate(parts))

    def _reshaped(self, rows: range, columns: range) -> Array:
        start = rows.start * self.columns + columns.start
        stop = rows[-1] * self.columns + columns.stop
        width = self.tensor.columns
        own = range(start // width, math.ceil(stop / width))
        if len(own) == 1:
            run = self.tensor.read(own, range(start % width, start % width + stop - start))[0]
        else:
            run = self.tensor.read(own, range(width)).ravel()[start % width :]
        places = np.add.outer(np.arange(len(rows)) * self.columns, np.arange(len(columns)))
        return np.asarray(run[places])


def sheets_of(tensor: Tensor) -> Iterator[Sheet]:
    if tensor.size:
        yield Sheet(tensor)
    if tensor.rows > 1 and tensor.columns > 1:
        yield Sheet(tensor, transposed=True)


@dataclass(frozen=True, eq=False)
class View:
    """Sheets are joined, a part is taken and reordered, and then its values are changed."""

    sheets: tuple[Sheet, ...]
    side_by_side: bool = False  # and not one under another
    first_row: int = 0
    first_column: int = 0
    row_order: Array | None = None  # for each row, the row of the sheets that it holds
    column_order: Array | None = None
    negative_exp: bool = False  # as llama.cpp keeps the A_log of state-space models
    shift: float = 0
    column_factors: Array | None = None  # with these, each row may have a factor too

    @property
    def names(self) -> list[str]:
        return [sheet.tensor.name for sheet in self.sheets]

    @property
    def rows(self) -> int:
        """Of the joined sheets."""
        return self.sheets[0].rows if self.side_by_side else sum(s.rows for s in self.sheets)

    @property
    def columns(self) -> int:
        return sum(s.columns for s in self.sheets) if self.side_by_side else self.sheets[0].columns

    def changes(self, tensor: Tensor) -> list[str]:
        """What the converter did, in words that follow "tensors are"."""
        first = self.sheets[0]
        is_a_part = self.rows > tensor.rows or self.columns > tensor.columns
        done = {
            "transposed": first.transposed,
            "reshaped": first.reshaped,
            "stacked from several": len(self.sheets) > 1,
            "split from a larger one, or cut short": is_a_part,
            "padded with rows that were not compared": self.rows < tensor.rows,
            "permuted by rows": self.row_order is not None,
            "permuted by columns": self.column_order is not None,
            "stored as -exp of the source": self.negative_exp,
            f"shifted by {self.shift:.4g}": self.shift,
            "rescaled by channel, as AWQ does": self.column_factors is not None,
        }
        return [words for words, is_done in done.items() if is_done]

    def beside(self, values: Array, rows: range, columns: range) -> Array:
        """What a box of the tensor should hold, given what it does hold."""
        held = range(rows.start, min(rows.stop, self.rows))
        if not held:
            return values
        source = self.read(held, columns)
        if self.column_factors is not None:
            source = source * row_factors(values[: len(held)], source)[:, np.newaxis]
        return np.concatenate([source, values[len(held) :]]) if held != rows else source

    def read(self, rows: range, columns: range) -> Array:
        if self.column_order is None:
            values = self._rows(rows, columns)
        else:
            values = self._rows(rows, range(len(self.column_order)))
            values = values.take(self.column_order[as_slice(columns)], axis=1)
        if self.negative_exp:
            values = -np.exp(values)
        if self.shift:
            values = values + self.shift
        if self.column_factors is not None:
            values = values * self.column_factors[as_slice(columns)]
        return values

    def _rows(self, rows: range, columns: range) -> Array:
        columns = range(columns.start + self.first_column, columns.stop + self.first_column)
        if self.row_order is None:
            shifted = range(rows.start + self.first_row, rows.stop + self.first_row)
            return self._joined(shifted, columns)
        wanted = self.row_order[as_slice(rows)]
        batches = wanted // max(2 * PIECE // len(columns), 1)
        parts = []
        for batch in np.unique(batches):
            own = wanted[batches == batch]
            parts.append(self._joined(range(own.min(), own.max() + 1), columns)[own - own.min()])
        places = np.argsort(np.argsort(batches, kind="stable"))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)[places]

    def _joined(self, rows: range, columns: range) -> Array:
        if self.side_by_side:
            spread = _overlaps(columns, [sheet.columns for sheet in self.sheets])
            parts = [self.sheets[index].read(rows, own) for index, own in spread]
        else:
            spread = _overlaps(rows, [sheet.rows for sheet in self.sheets])
            parts = [self.sheets[index].read(own, columns) for index, own in spread]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=int(self.side_by_side))


def row_factors(values: Array, source: Array) -> Array:
    """By least squares."""
    factors = np.einsum("ij,ij->i", values, source) / np.einsum("ij,ij->i", source, source)
    return np.where(np.isfinite(factors) & (np.abs(factors) > LEAST_FACTOR), factors, 1)


def _overlaps(span: range, lengths: list[int]) -> Iterator[tuple[int, range]]:
    """Of runs that follow one another, each that the span meets, and the part of it."""
    start = 0
    for index, length in enumerate(lengths):
        if own := range(max(span.start - start, 0), min(span.stop - start, length)):
            yield index, own
        start += length
