"""Find a tensor's source by its weights, whatever the two are called.

The first corner of each of the source's tensors is kept in memory. That finds a whole tensor, and
each part of a stack. A part that was split from the middle of a tensor is found by a scan.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from dtype_conformance.audit.pairing.arrangements import ALIKE, fitting_views, nearest_view, tamed
from dtype_conformance.audit.pairing.names import layer_of
from dtype_conformance.audit.pairing.views import Sheet, View, sheets_of
from dtype_conformance.audit.reading.stored import PIECE, spans
from dtype_conformance.audit.reading.tensors import Tensor
from dtype_reference.dtypes import Array

_CORNER_ROWS, _CORNER_COLUMNS = 2, 96
_CANDIDATES = 4
# With fewer numbers than this, two corners may be alike by chance.
_FEWEST_NUMBERS = 16


class Corners:
    def __init__(self, sources: Iterable[Tensor]) -> None:
        self._sheets = [sheet for source in sources for sheet in sheets_of(source)]
        self._rows = np.array([sheet.rows for sheet in self._sheets])
        self._columns = np.array([sheet.columns for sheet in self._sheets])
        self._layers = np.array([layer_of(sheet.tensor.name) for sheet in self._sheets])
        self._corners = np.full((len(self._sheets), _CORNER_ROWS, _CORNER_COLUMNS), np.nan, "f4")
        self._is_read = np.zeros(len(self._sheets), bool)

    def find(self, tensor: Tensor) -> View | None:
        """A view that begins at the first corner of a source."""
        rows, columns = self._rows, self._columns
        is_vector = tensor.rows == 1
        may_begin = (columns == tensor.columns) & ((rows == 1) == is_vector)
        may_begin |= (rows == tensor.rows) | (rows * columns == tensor.size)
        may_begin |= (columns > tensor.columns) & (rows > tensor.rows) & (not is_vector)
        for sheet in self._nearest(tensor, 0, 0, may_begin):
            views = fitting_views(tensor, sheet.tensor) or self._grown(tensor, sheet)
            if views:
                view, distance = nearest_view(tensor, views)
                if distance < ALIKE or is_vector:
                    return view
        return None

    def _grown(self, tensor: Tensor, first: Sheet) -> list[View]:
        """With the sheets that follow this one, if it does not fill the tensor."""
        if first.rows >= tensor.rows and first.columns >= tensor.columns:
            return [View((first,))]
        across = first.columns < tensor.columns
        lengths, breadths = (self._columns, self._rows) if across else (self._rows, self._columns)
        length, breadth = (tensor.columns, tensor.rows) if across else (tensor.rows, tensor.columns)
        if (first.rows if across else first.columns) != breadth:
            return []
        view = View((first,), side_by_side=across)
        in_its_layer = self._layers == layer_of(first.tensor.name)
        while (done := view.columns if across else view.rows) < length:
            may_follow = (breadths == breadth) & (lengths <= length - done)
            place = (0, done) if across else (done, 0)
            # A model may have thousands of experts, so those of the same layer are tried first.
            choices = may_follow & in_its_layer, may_follow
            sheet = next((s for own in choices for s in self._nearest(tensor, *place, own)), None)
            if sheet is None:
                return []
            view = View((*view.sheets, sheet), side_by_side=across)
        return [view]

    def _nearest(self, tensor: Tensor, row: int, column: int, allowed: Array) -> Iterator[Sheet]:
        """The sheets that begin as the tensor goes on from this place, the nearest first."""
        places = np.flatnonzero(allowed)
        for place in places[~self._is_read[places]]:
            self._corners[place] = _corner(self._sheets[place], 0, 0)
            self._is_read[place] = True
        own, corners = _corner(Sheet(tensor), row, column), self._corners[places]
        # A rotary order keeps only the first row in place, and that row may be all zeros.
        distances = np.fmin(_distances(own, corners), _distances(own[:1], corners[:, :1]))
        other_layer = self._layers[places] != layer_of(tensor.name)
        for index in np.lexsort((other_layer, distances))[:_CANDIDATES]:
            if distances[index] < ALIKE:
                yield self._sheets[places[index]]


def _corner(sheet: Sheet, row: int, column: int) -> Array:
    """With NaN where the sheet has ended."""
    rows = range(row, min(row + _CORNER_ROWS, sheet.rows))
    columns = range(column, min(column + _CORNER_COLUMNS, sheet.columns))
    corner = np.full((_CORNER_ROWS, _CORNER_COLUMNS), np.nan, np.float32)
    corner[: len(rows), : len(columns)] = tamed(sheet.read(rows, columns))
    return corner


def _distances(own: Array, corners: Array) -> Array:
    """As `distance`, about each corner's mean, so that a shift does not count."""
    shared = ~np.isnan(own + corners)
    counts = shared.sum(axis=(1, 2), keepdims=True)

    def centred(values: Array) -> Array:
        values = np.where(shared, values, 0)
        return np.where(shared, values - values.sum(axis=(1, 2), keepdims=True) / counts, 0)

    def between(ours: Array, theirs: Array) -> Array:
        energies = (ours**2 + theirs**2).sum(axis=(1, 2))
        return np.asarray(((ours - theirs) ** 2).sum(axis=(1, 2)) / energies)

    theirs = centred(corners)
    distances = np.fmin(*(between(centred(x), theirs) for x in (own, _without_wild_values(own))))
    distances[counts.ravel() < _FEWEST_NUMBERS] = np.nan
    is_equal = ((own == corners) | ~shared).all(axis=(1, 2))
    # A matrix may begin with zeros, which say nothing of it.
    return np.where(is_equal & (np.nansum(np.abs(own)) > 0), -1, distances)


def _without_wild_values(sample: Array) -> Array:
    """A few such values should not hide what the rest show."""
    middle = np.nanmedian(sample)
    reach = 30 * np.nanmedian(np.abs(sample - middle)) or np.inf
    return np.where(np.abs(sample - middle) > reach, middle, sample)


def scan(tensors: Iterable[Tensor], sources: Iterable[Tensor]) -> dict[str, View]:
    """For each tensor, a view that begins where its first row lies in some source."""
    by_width = defaultdict(list)
    for tensor in tensors:
        if tensor.columns >= _FEWEST_NUMBERS:
            by_width[tensor.columns, tensor.rows == 1].append(tensor)
    sheets = [sheet for source in sources for sheet in sheets_of(source)]
    found: dict[str, View] = {}
    for (width, is_vector), alike in by_width.items():
        search = _Scan(alike)
        for sheet in sheets:
            if sheet.columns % width == 0 and (sheet.rows == 1) == is_vector:
                for first_column in range(0, sheet.columns, width):
                    search.look_in(sheet, first_column)
        found |= search.views
    return found


class _Scan:
    """Of tensors whose rows have one length."""

    def __init__(self, tensors: list[Tensor]) -> None:
        self.views: dict[str, View] = {}
        self._tensors = tensors
        self._width = min(tensors[0].columns, _CORNER_COLUMNS)
        self._rows = np.array([tensor.rows for tensor in tensors])
        self._least = np.full(len(tensors), ALIKE / 2)

    @cached_property
    def _first_rows(self) -> Array:
        return tamed(np.concatenate([t.read(range(1), range(self._width)) for t in self._tensors]))

    def look_in(self, sheet: Sheet, first_column: int) -> None:
        fits = self._rows <= sheet.rows
        if not fits.any():
            return
        columns = range(first_column, first_column + self._width)
        for rows in spans(range(sheet.rows), max(PIECE // max(self._width, len(fits)), 1)):
            strip = tamed(sheet.read(rows, columns))
            energies = np.add.outer((self._first_rows**2).sum(axis=1), (strip**2).sum(axis=1))
            distances = np.nan_to_num(1 - 2 * self._first_rows @ strip.T / energies, nan=1)
            for index in np.flatnonzero(fits & (distances.min(axis=1) < self._least)):
                tensor = self._tensors[index]
                self._least[index] = distances[index].min()
                row = min(rows[distances[index].argmin()], sheet.rows - tensor.rows)
                self.views[tensor.name] = View((sheet,), first_row=row, first_column=first_column)
