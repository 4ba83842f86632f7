"""Pair each tensor with its source, and judge it.

Evidence for a pair comes in four strengths, which are tried in turn:

1. the two have the same name, or llama.cpp's usual pair of names;
2. their weights are alike;
3. the sound tensors of the same kind, in other layers, are paired so;
4. the source is left over, and has the right size.

A pair that a name vouches for (1 and 3) is accused if it is unlike. Any other is accused only if
its weights are plainly the source's, a cause explains it, or it is a matrix of zeros.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import replace
from typing import TypeVar

import numpy as np

from dtype_conformance.audit.judging import casts
from dtype_conformance.audit.judging.causes import Fault
from dtype_conformance.audit.judging.intent import settled
from dtype_conformance.audit.judging.verdicts import Verdict, judge, judge_alone
from dtype_conformance.audit.pairing.arrangements import fitting_views, nearest_view
from dtype_conformance.audit.pairing.contents import Corners, scan
from dtype_conformance.audit.pairing.names import kind_of, layer_of, namesakes, view_by_analogy
from dtype_conformance.audit.pairing.views import View
from dtype_conformance.audit.reading.tensors import Tensor
from dtype_conformance.display.words import some

_Result = TypeVar("_Result")
# Told of each tensor that has a first verdict.
Done = Callable[[Tensor], None]
_MOST_LEFT_OVER = 6
_TOLD_BY_NO_REPAIR = "wrong-values", "not-finite", "lost-blocks", "lost-tail"


class Comparison:
    def __init__(
        self, sources: dict[str, Tensor], by_tensor: Executor, by_piece: Executor, done: Done
    ) -> None:
        self._sources = sources
        self._by_tensor, self._by_piece, self._done = by_tensor, by_piece, done
        self._verdicts: dict[Tensor, Verdict] = {}
        self._vouched: set[Tensor] = set()
        self.is_related = False  # whether the source has anything to do with the file

    def verdicts(self, tensors: list[Tensor]) -> list[Verdict]:
        full = [tensor for tensor in tensors if tensor.size]
        self._by_name(full)
        self._by_contents(full)
        self._by_analogy(full)
        self._by_elimination(full)

        # Vectors of ones and zeros are alike in any two models.
        telling = [tensor for tensor in full if tensor.rows > 1] or full
        self.is_related = any(_is_evident(self._verdicts.get(tensor)) for tensor in telling)
        paired = {v.tensor: v for v in settled(list(self._verdicts.values()), self._by_piece)}

        def final(tensor: Tensor) -> Verdict:
            verdict = paired.get(tensor)
            if verdict and verdict.view:
                return verdict
            alone = judge_alone(tensor, self._by_piece)
            return replace(alone, remark=verdict.remark) if verdict else alone

        return [verdict for _, verdict in self._each(final, tensors)]

    def _each(
        self, work: Callable[[Tensor], _Result], tensors: Iterable[Tensor]
    ) -> Iterable[tuple[Tensor, _Result]]:
        tensors = list(tensors)
        results = self._by_tensor.map(np.errstate(all="ignore")(work), tensors)
        return zip(tensors, results, strict=True)

    def _judge(self, tensor: Tensor, views: list[View]) -> Verdict | None:
        verdict = None
        if views := [view for view in views if _may_come_from(tensor, view)]:
            verdict = judge(tensor, nearest_view(tensor, views)[0], self._by_piece)
            self._done(tensor)
        return verdict

    def _in_doubt(self, tensors: list[Tensor]) -> list[Tensor]:
        return [t for t in tensors if t not in self._verdicts or self._verdicts[t].is_unlike]

    def _by_name(self, tensors: list[Tensor]) -> None:
        named = namesakes(tensors, self._sources.values())

        def work(tensor: Tensor) -> Verdict | None:
            return self._judge(tensor, fitting_views(tensor, named[tensor.name]))

        for tensor, verdict in self._each(work, (t for t in tensors if t.name in named)):
            if verdict:
                self._verdicts[tensor] = verdict
                self._vouched.add(tensor)

    def _by_contents(self, tensors: list[Tensor]) -> None:
        corners = Corners(self._sources.values())
        self._try(
            {tensor.name: corners.find(tensor) for tensor in self._in_doubt(tensors)}, tensors
        )
        lone = [t for t in self._in_doubt(tensors) if t not in self._vouched]
        self._try(dict(scan(lone, self._not_used_up())), tensors)

    def _try(self, views: dict[str, View | None], tensors: list[Tensor]) -> None:
        def work(tensor: Tensor) -> Verdict | None:
            view, before = views[tensor.name], self._verdicts.get(tensor)
            is_new = view and not (before and before.view and _is_same(view, before.view))
            return self._judge(tensor, [view]) if view and is_new else None

        for tensor, verdict in self._each(work, (t for t in tensors if t.name in views)):
            if verdict and tensor in self._vouched:
                self._verdicts[tensor] = _against_name(self._verdicts[tensor], verdict)
            elif verdict and _is_evident(verdict):
                self._verdicts[tensor] = verdict

    def _by_analogy(self, tensors: list[Tensor]) -> None:
        kinds = defaultdict(list)
        for tensor in tensors:
            kinds[kind_of(tensor.name)].append(tensor)
        source_kinds = Counter(map(kind_of, self._sources))
        sound = {t: v.view for t, v in self._verdicts.items() if v.view and v.holds_its_source}

        def work(tensor: Tensor) -> Verdict | None:
            kind = kinds[kind_of(tensor.name)]
            siblings = {t: sound[t] for t in kind if t is not tensor and t in sound}
            view = view_by_analogy(tensor, siblings, self._sources)
            if view is None or (tensor in sound and _is_same(view, sound[tensor])):
                return None
            # Where layers were dropped or repeated, the others have new numbers.
            if tensor in sound and source_kinds[kind_of(view.names[0])] != len(kind):
                return None
            return self._judge(tensor, [view])

        for tensor, verdict in self._each(work, (t for t in tensors if t not in self._vouched)):
            if verdict:
                found = self._verdicts.get(tensor)
                self._verdicts[tensor] = _against_name(verdict, found) if found else verdict

    def _by_elimination(self, tensors: list[Tensor]) -> None:
        used = {name for v in self._verdicts.values() if v.view for name in v.view.names}
        unused = [source for name, source in self._sources.items() if name not in used]

        def work(tensor: Tensor) -> Verdict | None:
            fitting = [source for source in unused if source.size == tensor.size]
            fitting.sort(key=lambda source: layer_of(source.name) != layer_of(tensor.name))
            lost = None
            for source in fitting[:_MOST_LEFT_OVER]:
                verdict = self._judge(tensor, fitting_views(tensor, source))
                if _is_evident(verdict):
                    return verdict
                if verdict and verdict.tally.is_blank and tensor.rows > 1:
                    lost = lost or verdict
            return lost

        for tensor, verdict in self._each(work, (t for t in tensors if t not in self._verdicts)):
            if verdict:
                self._verdicts[tensor] = verdict

    def _not_used_up(self) -> list[Tensor]:
        used = {
            sheet.tensor
            for verdict in self._verdicts.values()
            if verdict.view and verdict.holds_its_source
            for sheet in verdict.view.sheets
            if sheet.tensor.size <= verdict.tensor.size
        }
        return [source for source in self._sources.values() if source not in used]


def _may_come_from(tensor: Tensor, view: View) -> bool:
    """Integers in the place of floats are the codes of some scheme that we do not know."""
    source = view.sheets[0].tensor
    if tensor.precision or casts.is_float(tensor.dtype):
        return True
    if source.precision:
        return False
    sample = source.read(range(1), range(min(source.columns, 256)))
    return bool((sample == np.round(sample)).all())


def _is_same(one: View, other: View) -> bool:
    places = ((view.names, view.first_row, view.first_column) for view in (one, other))
    return next(places) == next(places)


def _is_evident(verdict: Verdict | None) -> bool:
    """Whether the weights themselves show that the pair is right."""
    if verdict is None:
        return False
    if verdict.holds_its_source:
        return True
    assert verdict.fault is not None
    is_told_by_a_repair = verdict.fault.cause not in _TOLD_BY_NO_REPAIR
    return is_told_by_a_repair or verdict.is_akin


def _against_name(named: Verdict, found: Verdict) -> Verdict:
    """The verdict on a tensor whose name points to one source, and whose weights to another."""
    if named.holds_its_source or not found.holds_its_source:
        return named
    assert named.view is not None
    assert found.view is not None
    if _is_same(named.view, found.view):
        return found
    if not found.tally.energy:  # zeros are no other tensor's in particular
        return named
    how = f"they are those of {some(found.view.names, 2)}"
    return replace(named, fault=Fault("other-tensor", named.tally.firsts.get("wrong"), how))
