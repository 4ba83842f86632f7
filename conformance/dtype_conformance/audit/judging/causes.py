"""The faults that an audit names, and the evidence for each.

A cause is named only if undoing it brings a sample of the wrong blocks back to their source.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dtype_conformance.audit.judging.blocks import block_size, judge_blocks
from dtype_conformance.audit.judging.measuring import Place, Tally, block_count
from dtype_conformance.audit.pairing.views import View
from dtype_conformance.audit.reading.stored import PIECE
from dtype_conformance.audit.reading.tensors import Decoded, Tensor

TITLES = {
    "damage": "The file's structure is damaged",
    "wrong-size": "A tensor's size does not fit its dtype",
    "missing-part": "A part of a quantised tensor is missing",
    "not-finite": "Scales or values are not finite",
    "reserved": "It holds reserved codes",
    "swapped-nibbles": "The nibbles of each byte are swapped",
    "misordered": "The codes are in the wrong order within their blocks",
    "shifted-scales": "The scales are shifted to other blocks",
    "transposed-scales": "The scales are transposed",
    "zero-point": "The zero point is off by one",
    "factor": "The values are off by a constant factor",
    "lost-tail": "The tail is lost",
    "lost-blocks": "Blocks are lost, and hold only zeros",
    "other-dtype": "The bits are those of another dtype",
    "other-tensor": "A tensor holds another tensor's weights",
    "overflowed": "The cast overflowed",
    "wrong-values": "Values differ from the source by more than their format explains",
    "truncated": "The cast truncated, and did not round to nearest",
    "flushed": "The cast flushed subnormal numbers to zero",
    "narrower": "The cast went by way of a narrower dtype",
    "decoder-crash": "The decoder crashes or hangs on the file's blocks",
    "decoder-wrong": "The decoder reads the file's blocks wrongly",
    "decoder-rounding": "The decoder rounds the values of the file's blocks",
}
_SAMPLE = 2**13
_FEWEST_SAMPLE_ROWS = 3
# The least error of a factor that is told from the rounding of a scale.
_LEAST_FACTOR_ERROR = 0.005


class Fault(NamedTuple):
    cause: str  # a key of `TITLES`
    place: Place | None
    how: str = ""


# A fault, and the tensor and its sample with that fault undone.
_Mending = tuple[Fault, Tensor, Decoded]


class _Sample:
    """The rows from the first wrong block on."""

    def __init__(self, tensor: Tensor, view: View, tally: Tally) -> None:
        row, column = tally.firsts.get("wrong", (0, 0))
        height = max(_SAMPLE // tensor.columns, _FEWEST_SAMPLE_ROWS)
        self.rows = range(row, min(row + height, tensor.rows))
        start = column // PIECE * PIECE
        self.columns = range(start, min(start + PIECE, tensor.columns))
        self.tensor, self.view = tensor, view
        self.decoded = tensor.decode(self.rows, self.columns)
        self.source = view.beside(self.decoded.values, self.rows, self.columns)
        self.blocks = judge_blocks(tensor, view, self.decoded, self.source)

    def error_if_mended(self, mended: Tensor, decoded: Decoded) -> float:
        """The error that is left where these values mend the sample, or else infinity."""
        source = self.source
        if self.view.column_factors is not None:  # each row's factor is fitted to the values
            source = self.view.beside(decoded.values, self.rows, self.columns)
        before, after = self.blocks, judge_blocks(mended, self.view, decoded, source)
        errors = np.nan_to_num(before.error, nan=np.inf)
        # The fault may be in all blocks though it puts only a few over the limit, or in a few.
        # To mend only a few is the weaker evidence.
        for handicap, chosen in enumerate([np.ones_like(before.wrong), before.wrong]):
            if not chosen.any():
                continue
            # A shift loses the scale at one end, so a few blocks may stay wrong.
            kept = chosen & ~after.wrong
            if kept.sum() < 0.8 * chosen.sum():
                continue
            left = after.error[kept].sum()
            if self.tensor.precision:
                is_better = left < min(errors[kept].sum(), after.energy[kept].sum()) / 2
                is_better &= np.median(after.error[kept] / errors[kept]) < 0.8
                # A neighbour's scale may mend one block by chance.
                is_evident = kept.sum() >= min(8, kept.size)
                is_mended = is_better and is_evident and left <= 3**2 * after.expected[kept].sum()
            else:
                is_mended = (kept & before.wrong).sum() >= 4
            if is_mended:
                return handicap + float(left / max(after.energy[kept].sum(), 1e-60))
        return math.inf


def repaired_cause(
    tensor: Tensor, views: Sequence[View], tally: Tally
) -> tuple[Fault, View] | None:
    """A fault whose repair mends the tensor, under one of these views."""
    repairs: list[_Mending] = []
    place = tally.firsts.get("wrong")
    best: tuple[float, Fault, View] | None = None
    for view in views:
        sample = _Sample(tensor, view, tally)
        repairs = repairs or [
            (Fault(cause, place, how), own, own.decode(sample.rows, sample.columns))
            for cause, how, own in tensor.repairs()
        ]
        for fault, mended, decoded in (*_factor(sample, place), *repairs):
            error = sample.error_if_mended(mended, decoded)
            if error < (0.9 * best[0] if best else math.inf):
                best = error, fault, view
    return best[1:] if best else None


def _factor(sample: _Sample, place: Place | None) -> Iterator[_Mending]:
    values, source = (a.astype(np.float64) for a in (sample.decoded.values, sample.source))
    # Weights that a sound encoder has clipped are few, and this does not hang on a few.
    is_large = np.abs(source) >= np.quantile(np.abs(source), 0.75)
    factor = float(np.median((values / source)[is_large]))
    if sample.tensor.precision:
        is_usual = np.abs(values - factor * source) <= np.abs(factor * source).mean()
        factor = float((values * source)[is_usual].sum() / (source**2)[is_usual].sum())
    if not (math.isfinite(factor) and factor and abs(factor - 1) > _LEAST_FACTOR_ERROR):
        return
    mended = values / factor
    if not sample.tensor.precision:
        # The product was rounded, so to divide does not give the source back exactly.
        mended = np.where(np.abs(mended - source) <= 2**-7 * np.abs(source), source, mended)
    elif np.square(mended - source).sum() > 0.3 * np.square(source).sum():
        return
    own = sample.decoded
    decoded = own._replace(values=mended.astype(own.values.dtype), floor=own.floor / abs(factor))
    if source.size >= 4 and np.ptp(source) > 0:
        fault = Fault("factor", place, f"each is about {factor:.3g} times its source")
        yield fault, sample.tensor, decoded


def lost_tail(tensor: Tensor, view: View, tally: Tally) -> Fault | None:
    """The tensor, or each of its rows, ends in one value again and again."""
    faults = (_tail(tensor, view, tally, kind) for kind in ("wrong", "lost") if tally.counts[kind])
    return next(filter(None, faults), None)


def _tail(tensor: Tensor, view: View, tally: Tally, kind: str) -> Fault | None:
    """If the blocks of this kind are such a tail."""
    first_row, first_column = place = tally.firsts[kind]
    size = block_size(tensor)
    end = range(max(tensor.columns - min(size, 8), 0), tensor.columns)
    probed = {first_row, (first_row + tensor.rows) // 2, tensor.rows - 1}
    for row in probed if kind == "wrong" else ():
        rows = range(row, row + 1)
        values = tensor.read(rows, end)
        is_flat = np.ptp(values) == 0 if tensor.precision else not values.any()
        if not is_flat or np.array_equal(values, view.beside(values, rows, end)):
            return None
    per_row = math.ceil(tensor.columns / size)
    to_row_end = per_row - first_column // size
    to_the_end = (tensor.rows - first_row - 1) * per_row + to_row_end
    wrong = tally.counts[kind]
    if to_the_end == block_count(tensor) and wrong > 0.9 * to_the_end:
        return None
    if wrong > 0.9 * to_the_end:
        return Fault("lost-tail", place, "nothing is kept from there on")
    if first_row == 0 and 0.75 <= wrong / (to_row_end * tensor.rows) <= 1.1:
        return Fault("lost-tail", place, "each row ends so")
    return None


def is_misordered(tensor: Tensor, view: View) -> bool:
    """Whether a permutation keeps narrow codes within their blocks, as a wrong packing does."""
    if not tensor.precision or view.column_order is None:
        return False
    size = max(tensor.precision.block, 8)
    return bool(np.mean(view.column_order // size == np.arange(tensor.columns) // size) > 0.95)
