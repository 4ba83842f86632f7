"""Judge one tensor against one view of its source."""

import threading
from concurrent.futures import Executor
from dataclasses import dataclass, replace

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
_ADJUSTMENTS = (
    adjustments.shifted,
    adjustments.negative_exp,
    adjustments.with_rows_matched,
    adjustments.with_columns_matched,
    adjustments.rescaled,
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
        return bool(self.tensor.precision) or self.is_mostly_wrong

    @property
    def is_mostly_wrong(self) -> bool:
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
    tally = measure(tensor, view, pool)
    if not tensor.precision and (verdict := _cast(tensor, view, tally)):
        return verdict
    if not tally.is_wrong(tensor) and tally.ratio < _SUSPECT:
        return _sound(tensor, view, tally)

    if found := repaired_cause(tensor, [view], tally):
        return Verdict(tensor, view, tally, found[0])
    if tail := lost_tail(tensor, view, tally):
        return Verdict(tensor, view, tally, tail)
    # A fault may have kept the sample from showing how the source was arranged.
    if tally.is_wrong(tensor) and (found := repaired_cause(tensor, _others(tensor, view), tally)):
        return Verdict(tensor, found[1], measure(tensor, found[1], pool), found[0])

    for adjust in _ADJUSTMENTS:
        is_worth_it = tally.is_wrong(tensor) or adjust is adjustments.rescaled
        with _ONE_AT_A_TIME:
            adjusted = adjust(tensor, view) if is_worth_it else None
        if adjusted is None:
            continue
        after = measure(tensor, adjusted, pool)
        if _is_nearer(tensor, after, tally):
            if is_misordered(tensor, adjusted):
                return Verdict(tensor, view, tally, Fault("misordered", tally.firsts.get("wrong")))
            view, tally = adjusted, after
            if not tensor.precision and (verdict := _cast(tensor, view, tally)):
                return verdict
            if found := repaired_cause(tensor, [view], tally):
                return Verdict(tensor, view, tally, found[0])
            if not tally.is_wrong(tensor):
                break
    if not tally.is_wrong(tensor):
        return _sound(tensor, view, tally)
    return Verdict(tensor, view, tally, lost_tail(tensor, view, tally) or _unnamed(tally))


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


def _unnamed(tally: Tally) -> Fault:
    place = tally.firsts.get("wrong")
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
    # To truncate, or to flush, is the simpler account wherever it is enough.
    if (not is_explained or name == "to a neighbour") and (dtype := _narrower(tensor, view, place)):
        cause = "overflowed" if counts["not finite"] else "narrower"
        way = f"by way of {dtype}"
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
