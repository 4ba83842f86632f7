"""The report of a `mutate`: the one value that every output is made from, and its JSON form."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct

MUTATION_SCHEMA = 1

Status = Literal["killed", "survived", "crashed", "timeout", "not-applied", "not-built"]
# Only a mutant of a user's source can have these, so they are counted only if one does.
_OF_SOURCE = "not-applied", "not-built"


class MutantResult(Struct, kw_only=True):
    id: str
    status: Status
    killed_by: list[str]
    detail: str  # why it does not count as killed, or why cases were left out
    fault: str
    killer: str  # the check or the test that is meant to kill it
    models: str
    diff: str


class MutationReport(Struct, kw_only=True):
    schema: int = MUTATION_SCHEMA
    summary: dict[Status, int]
    areas: dict[str, dict[Status, int]]
    cases: list[str]  # those that were put to every mutant
    mutants: list[MutantResult]

    @property
    def missed(self) -> list[MutantResult]:
        return [mutant for mutant in self.mutants if mutant.status != "killed"]

    @property
    def worth_listing(self) -> list[MutantResult]:
        """All but the kernel faults that were killed, which are thousands."""
        return [m for m in self.mutants if m.status != "killed" or m.diff]

    @property
    def killed_by_one_case(self) -> list[MutantResult]:
        """The mutants that would survive the loss of one case, if all cases were put to them."""
        return [m for m in self.mutants if m.status == "killed" and len(m.killed_by) == 1]

    @property
    def kills(self) -> dict[str, list[MutantResult]]:
        """What each of `cases` kills."""
        return {case: [m for m in self.mutants if case in m.killed_by] for case in self.cases}


def mutation_report(mutants: list[MutantResult], cases: Iterable[str]) -> MutationReport:
    areas = {name: _counts(members) for name, members in by_area(mutants).items()}
    return MutationReport(summary=_counts(mutants), areas=areas, cases=list(cases), mutants=mutants)


def area(id_: str) -> str:
    return id_.partition("/")[0]


def by_area(mutants: Iterable[MutantResult]) -> dict[str, list[MutantResult]]:
    areas = defaultdict(list)
    for mutant in mutants:
        areas[area(mutant.id)].append(mutant)
    return dict(sorted(areas.items()))


def _counts(mutants: list[MutantResult]) -> dict[Status, int]:
    counts = Counter(mutant.status for mutant in mutants)
    statuses = [s for s in get_args(Status) if counts[s] or s not in _OF_SOURCE]
    return {status: counts[status] for status in statuses}
