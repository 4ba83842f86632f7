"""What a sweep has found in some inputs. Tallies add up, and stay small however much is wrong."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from dtype_reference.dtypes import Array

MOST_RANGES = 16

Span = tuple[int, int]  # the codes from the first up to, and without, the second


@dataclass(frozen=True)
class WrongRange:
    """`wrong` of the inputs from `first` to `last` are wrong, and those two are among them."""

    first: int
    last: int
    wrong: int
    got: int  # the answer to `first`


@dataclass(frozen=True)
class Tally:
    covered: list[Span] = field(default_factory=list)
    checked: int = 0
    unspecified: int = 0  # covered, but judged by no rule
    by_rule: dict[str, int] = field(default_factory=dict)  # the mismatches
    ranges: list[WrongRange] = field(default_factory=list)
    slack: int = 0  # wrong inputs with no more than this many others between them share a range
    loaded: dict[str, str] = field(default_factory=dict)  # digests of the code that answered

    @property
    def mismatches(self) -> int:
        return sum(self.by_rule.values())

    def __add__(self, other: "Tally") -> "Tally":
        ranges, slack = self.ranges, self.slack
        if other.ranges:
            rows = sorted((r.first, r.last, r.wrong, r.got) for r in (*ranges, *other.ranges))
            first, last, wrong, got = np.array(rows, np.uint64).T
            ranges, slack = gather(first, last, wrong, got, max(slack, other.slack))
        return Tally(
            joined([*self.covered, *other.covered]),
            self.checked + other.checked,
            self.unspecified + other.unspecified,
            dict(sorted((Counter(self.by_rule) + Counter(other.by_rule)).items())),
            ranges,
            slack,
            self.loaded | other.loaded,
        )


def gather(
    first: Array, last: Array, wrong: Array, got: Array, slack: int = 0
) -> tuple[list[WrongRange], int]:
    """At most `MOST_RANGES` ranges that hold those given, and the slack that it took to join them.

    The arrays have the fields of a `WrongRange`, in order of `first`.
    """
    reach = np.maximum.accumulate(last).astype(np.int64)
    gaps = first[1:].astype(np.int64) - reach[:-1] - 1
    while np.count_nonzero(gaps > slack) >= MOST_RANGES:
        slack = 2 * slack + 1
    cuts = [0, *np.flatnonzero(gaps > slack) + 1, len(first)]
    ranges = [
        WrongRange(int(first[a]), int(reach[b - 1]), int(wrong[a:b].sum()), int(got[a]))
        for a, b in pairwise(cuts)
    ]
    return ranges, slack


def joined(spans: Iterable[Span]) -> list[Span]:
    """Spans that do not overlap, in order, with neighbours made one."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and result[-1][1] == start:
            start = result.pop()[0]
        result.append((start, end))
    return result


def missing(whole: Span, covered: Iterable[Span]) -> list[Span]:
    """What the spans, which lie in order within `whole`, leave out of it."""
    edges = [whole[0], *(edge for span in covered for edge in span), whole[1]]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def size(spans: Iterable[Span]) -> int:
    return sum(end - start for start, end in spans)
