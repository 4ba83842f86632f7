"""Judge one tensor against one view of its source."""

import threading
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from dtype_conformance.audit.judging import casts
from dtype_conformance.audit.judging.causes import Fault, is_misordered, lost_tail, repaired_cause
from dtype_conformance.audit.judging.measuring import Tally, block_count, measure
from dtype_conformance.audit.pairing import adjustments
from dtype_conformance.audit.pairing.arrangements import fitting_views, rotary_views
from dtype_conformance.audit.pairing.views import View
from dtype_conformance.audit.reading.stored import PIECE
from dtype_conformance.audit.reading.tensors import Tensor

# From this ratio to the expected error on, a tensor is searched for a cause, though it may pass.
_SUSPECT = 1.25
_CORRELATED = 0.3
_ADJUSTMENTS = (
    adjustments.shifted,
    adjustments.negative_exp,
    adjustments.with_rows_matched,
    adjustments.with_columns_matched,
)
# To match rows takes far more memory than a piece does.
_ONE_AT_A_TIME = threading.Lock()


@dataclass
class Verdict:
    tensor: Tensor
    view: View | None  # None if it was looked at on its own
    tally: Tally
    fault: Fault | None = None
    cast: str = ""
    remark: str = ""  # words that follow "tensors are", on what is no fault

    @property
    def holds_its_source(self) -> bool:
        """Whether its values are the view's, however well they were rounded."""
        return self.view is not None and not self.is_unlike

    @property
    def is_unlike(self) -> bool:
        rounding = "truncated", "flushed", "narrower", "overflowed", "reserved"
        return self.fault is not None and self.fault.cause not in rounding

    @property
    def is_unexplained(self) -> bool:
        """Whether it is wrong throughout, for no cause that was found."""
        if self.fault is None or self.fault.cause != "wrong-values":
            return False
        return bool(self.tensor.precision) or self._is_mostly_wrong

    @property
    def is_akin(self) -> bool:
        """Whether it plainly holds the view's weights, however badly."""
        # With very few bits, many a block of other weights is within the limit.
        is_fine_enough = self.tally.expected < 0.04 * self.tally.energy
        if is_fine_enough and not self._is_mostly_wrong:
            return True
        # The weights of any two norms are correlated.
        is_matrix = self.tensor.precision or self.tensor.rows > 1
        return bool(is_matrix) and self.tally.correlation > _CORRELATED

    @property
    def _is_mostly_wrong(self) -> bool:
        return 2 * self.tally.counts["wrong"] > block_count(self.tensor)


def judge_alone(tensor: Tensor, pool: Executor) -> Verdict:
    tally = measure(tensor, None, pool)
    if tally.counts["not finite"] and not tally.counts["no mask"] and not tensor.precision:
        return Verdict(tensor, None, tally, remark="masks, which hold minus infinity")
    return Verdict(tensor, None, tally, _own_fault(tally))


def _own_fault(tally: Tally) -> Fault | None:
    for cause, kind in ("reserved", "reserved"), ("not-finite", "not finite"):
        if count := tally.counts[kind]:
            return Fault(cause, tally.firsts[kind], f"{count:,} of its values show it")
    return None


def judge(tensor: Tensor, view: View, pool: Executor) -> Verdict:
    return _judged(tensor, view, measure(tensor, view, pool), pool)


def _judged(tensor: Tensor, view: View, tally: Tally, pool: Executor) -> Verdict:
    if not tensor.precision and (verdict := _cast(tensor, view, tally)):
        return verdict
    if not tally.is_wrong(tensor) and tally.ratio < _SUSPECT:
        return _sound(tensor, view, tally)

    found = repaired_cause(tensor, [view], tally)
    if found and not _is_by_channel(tensor, *found):
        return Verdict(tensor, view, tally, found[0])
    if tail := lost_tail(tensor, view, tally):
        return Verdict(tensor, view, tally, tail)
    if verdict := _adjusted(tensor, adjustments.rescaled(tensor, view), tally, pool):
        return verdict
    if not tally.is_wrong(tensor):
        return _sound(tensor, view, tally)

    # A fault may have kept the sample from showing how the source was arranged.
    found = repaired_cause(tensor, _others(tensor, view), tally)
    if found and not _is_by_channel(tensor, *found):
        return Verdict(tensor, found[1], measure(tensor, found[1], pool), found[0])
    for adjust in _ADJUSTMENTS:
        with _ONE_AT_A_TIME:
            adjusted = adjust(tensor, view)
        if verdict := _adjusted(tensor, adjusted, tally, pool):
            if adjusted and is_misordered(tensor, adjusted):
                return Verdict(tensor, view, tally, Fault("misordered", tally.firsts.get("wrong")))
            return verdict
    # Factors cannot be fitted to codes that are out of place.
    for repair in tensor.repairs():
        rescaled = repair.cause == "swapped-nibbles" and adjustments.rescaled(repair.tensor, view)
        if rescaled and (found := repaired_cause(tensor, [rescaled], tally)):
            return Verdict(tensor, rescaled, tally, found[0])
    return Verdict(tensor, view, tally, _unnamed(tensor, tally))


def _adjusted(tensor: Tensor, view: View | None, before: Tally, pool: Executor) -> Verdict | None:
    """The verdict under an adjusted view, if that is much nearer. So this cannot go on for ever."""
    if view is None:
        return None
    tally = measure(tensor, view, pool)
    return _judged(tensor, view, tally, pool) if _is_nearer(tensor, tally, before) else None


def _is_by_channel(tensor: Tensor, fault: Fault, view: View) -> bool:
    """Factors that differ from column to column may look like one factor, on a sample."""
    return fault.cause == "factor" and adjustments.rescaled(tensor, view) is not None


def _is_nearer(tensor: Tensor, after: Tally, before: Tally) -> bool:
    if not tensor.precision:
        return after.counts["wrong"] < before.counts["wrong"] / 2
    return after.error < 0.7 * before.error and after.correlation > 0.8


def _others(tensor: Tensor, view: View) -> list[View]:
    is_whole = len(view.sheets) == 1 and view.sheets[0].tensor.size == tensor.size
    plain = fitting_views(tensor, view.sheets[0].tensor) if is_whole else [view]
    return [*plain, *(rotary for own in plain for rotary in rotary_views(tensor, own))]


def _sound(tensor: Tensor, view: View, tally: Tally) -> Verdict:
    remark = "zero in some whole columns, as for inputs that calibration never saw"
    return Verdict(
        tensor, view, tally, _own_fault(tally), "", remark if tally.counts["dead"] else ""
    )


def _unnamed(tensor: Tensor, tally: Tally) -> Fault:
    place = tally.firsts.get("wrong")
    # A bias or a norm may have been folded into another tensor, but a matrix cannot be.
    if tally.is_blank and tensor.rows > 1:
        return Fault("lost-blocks", place)
    if tally.counts["lost"] and tally.counts["lost"] == tally.counts["wrong"]:
        return Fault("lost-blocks", place)
    return _own_fault(tally) or Fault("wrong-values", place)


def _cast(tensor: Tensor, view: View, tally: Tally) -> Verdict | None:
    """The verdict on plain numbers, if some cast explains them all."""
    counts, name = tally.counts, casts.name_of(tally.counts)
    if not casts.is_plain_cast(view):
        return None if counts["wrong"] else _sound(tensor, view, tally)
    if not counts["wrong"] and name in ("exact", "nearest"):
        return Verdict(tensor, view, tally, _own_fault(tally), name)

    ways = "wrong", "flushed", "away", "truncated", "underflowed"
    place = next(tally.firsts[way] for way in ways if way in tally.firsts)
    is_explained = counts["wrong"] == counts["overflowed"]
    # To truncate, or to flush, is the simpler account wherever it is enough. Zeros show no dtype.
    needs_another = (not is_explained or name == "to a neighbour") and not tally.is_blank
    if needs_another and (dtype := _narrower(tensor, view, place)):
        cause = "overflowed" if counts["not finite"] else "narrower"
        way = f"by way of {dtype}"
        if dtype == "float32" and is_explained:  # as most libraries narrow a float64
            return Verdict(tensor, view, tally, None, way)
        return Verdict(tensor, view, tally, Fault(cause, place, f"it went {way}"), way)
    if not is_explained:
        return None
    if name == "to a neighbour":
        return Verdict(tensor, view, tally, _own_fault(tally), name)
    return Verdict(tensor, view, tally, Fault(name, place), name)


def _narrower(tensor: Tensor, view: View, place: tuple[int, int]) -> str | None:
    """A dtype that explains the first odd row, and then every piece."""
    row, column = place
    start = column // PIECE * PIECE
    first = range(row, row + 1), range(start, min(start + PIECE, tensor.columns))
    candidates = casts.NARROWER
    for rows, columns in (first, *tensor.pieces()):
        values = tensor.read(rows, columns)
        source = np.ascontiguousarray(view.beside(values, rows, columns))
        candidates = [way for way in candidates if casts.went_by(way, tensor.dtype, values, source)]
        if not candidates:
            return None
    return candidates[0].dtype
