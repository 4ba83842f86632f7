"""Stream a tensor beside its source, and keep only sums and the first of each kind of flaw."""

import math
from collections import Counter
from concurrent.futures import Executor
from dataclasses import dataclass, field

import numpy as np

from dtype_conformance.audit.judging import casts
from dtype_conformance.audit.judging.blocks import block_size, judge_blocks
from dtype_conformance.audit.pairing.views import View
from dtype_conformance.audit.reading.precision import Encoder
from dtype_conformance.audit.reading.tensors import Tensor
from dtype_reference.dtypes import Array

# A tensor is wrong if its RMS error is this many times the expected one.
_LIMITS: dict[Encoder, float] = {"rounds": 2, "weighs": 2.5, "may move": 4, "moves": 4}

Place = tuple[int, int]  # a row and a column


@dataclass
class Tally:
    # Sums of squares, and of the products of the two tensors' values.
    error: float = 0
    expected: float = 0
    energy: float = 0
    product: float = 0
    # By kind: "wrong" and "lost" blocks, "not finite" and "reserved" elements, and ways to round.
    counts: Counter[str] = field(default_factory=Counter)
    firsts: dict[str, Place] = field(default_factory=dict)
    lost_columns: Counter[int] = field(default_factory=Counter)  # how often each block is lost

    def add(self, later: "Tally") -> None:
        self.error += later.error
        self.expected += later.expected
        self.energy += later.energy
        self.product += later.product
        self.counts += later.counts
        self.firsts = later.firsts | self.firsts
        self.lost_columns += later.lost_columns

    def mark(self, kind: str, marks: Array, rows: range, columns: range) -> None:
        """`columns` has the first column of each mark."""
        if count := int(np.count_nonzero(marks)):
            row, column = divmod(int(marks.argmax()), marks.shape[1])
            self.counts[kind] = count
            self.firsts[kind] = rows[row], columns[column]

    @property
    def ratio(self) -> float:
        """Of the error to the expected one."""
        return math.sqrt(self.error / self.expected) if self.expected else 0

    @property
    def own_energy(self) -> float:
        """Of the tensor, as `energy` is of its source."""
        return self.error - self.energy + 2 * self.product

    @property
    def is_blank(self) -> bool:
        """Whether the tensor holds only zeros, and its source does not."""
        return self.product == 0 and abs(self.own_energy) < 1e-4 * self.energy

    @property
    def correlation(self) -> float:
        both = self.own_energy * self.energy
        return self.product / math.sqrt(both) if 0 < both < math.inf else 0

    def is_wrong(self, tensor: Tensor) -> bool:
        if self.counts["wrong"]:
            return True
        if not tensor.precision:
            return False
        return self.ratio > _LIMITS[tensor.precision.encoder]


def block_count(tensor: Tensor) -> int:
    return tensor.rows * math.ceil(tensor.columns / block_size(tensor))


def measure(tensor: Tensor, view: View | None, pool: Executor) -> Tally:
    """Without a view, only what the tensor shows on its own is counted."""
    total = Tally()
    for tally in pool.map(lambda piece: _piece(tensor, view, *piece), tensor.pieces()):
        total.add(tally)
    if math.isnan(total.error):
        total.error = math.inf
    _excuse_dead_inputs(tensor, total)
    return total


@np.errstate(all="ignore")
def _piece(tensor: Tensor, view: View | None, rows: range, columns: range) -> Tally:
    tally = Tally()
    decoded = tensor.decode(rows, columns)
    values = decoded.values
    if decoded.reserved is not None:
        tally.mark("reserved", decoded.reserved, rows, columns)
    if view is None:
        if not np.isfinite(values).all():
            tally.mark("not finite", ~np.isfinite(values), rows, columns)
            tally.mark("no mask", ~np.isin(values, (0, 1, -np.inf)), rows, columns)
        return tally

    source = view.beside(values, rows, columns)
    if not tensor.precision and np.array_equal(values, source):
        tally.energy = tally.product = _dot(source, source)
        return tally
    if not tensor.precision and _is_nearest(tensor.dtype, values, source, tally):
        return tally
    blocks = judge_blocks(tensor, view, decoded, source)
    tally.error, tally.expected, tally.energy = (
        float(sums.sum(dtype=np.float64)) for sums in blocks[:3]
    )
    tally.product = _dot(values, source)
    size = block_size(tensor)
    tally.mark("wrong", blocks.wrong, rows, columns[::size])
    if not math.isfinite(tally.error):
        in_wrong_block = blocks.wrong.repeat(size, axis=1)[:, : len(columns)]
        tally.mark("not finite", in_wrong_block & ~np.isfinite(values), rows, columns)
    if blocks.lost is not None and blocks.lost.any():
        tally.mark("lost", blocks.lost, rows, columns[::size])
        tally.lost_columns.update((np.nonzero(blocks.lost)[1] * size + columns.start).tolist())
    if not tensor.precision and casts.is_plain_cast(view):
        for way, marks in casts.roundings(tensor.dtype, values, source, blocks.wrong):
            tally.mark(way, marks, rows, columns)
    return tally


def _is_nearest(dtype: str, values: Array, source: Array, tally: Tally) -> bool:
    """A short cut for the usual cast. If it holds, the tally is filled in."""
    steps = casts.step(dtype, source)
    distances = np.abs(values - source)
    energy = float(np.einsum("ij,ij->", source, source))
    if not (0 < energy < casts.MASK and (2 * distances <= steps).all()):
        return False
    steps *= distances > 0
    tally.error, tally.expected = _dot(distances, distances), _dot(steps, steps) / 12
    tally.energy, tally.product = energy, _dot(values, source)
    tally.counts["nearest"] = int(np.count_nonzero(steps))
    return True


def _dot(values: Array, source: Array) -> float:
    """Without the elements that are not finite."""
    total = float(np.einsum("ij,ij->", values, source))
    if math.isfinite(total):
        return total
    products = np.multiply(values, source, dtype=np.float64)
    return float(products[np.isfinite(products) & (np.abs(source) < casts.MASK)].sum())


def _excuse_dead_inputs(tensor: Tensor, tally: Tally) -> None:
    """A calibrated encoder drops the weights of inputs that were always zero, in every row."""
    if not tensor.precision or tensor.precision.encoder == "rounds" or not tally.lost_columns:
        return
    size = tensor.precision.block
    is_few = len(tally.lost_columns) * size <= tensor.columns / 4
    is_tail = max(tally.lost_columns) + size >= tensor.columns
    is_in_every_row = min(tally.lost_columns.values()) == tensor.rows > 1
    is_all = tally.counts["wrong"] == tally.counts["lost"]
    if is_few and is_in_every_row and is_all and not is_tail:
        tally.counts["dead"] = tally.counts.pop("wrong")
