"""Faulty implementations whose faults are known: listed mutants, pairs of them, and mutmut's."""

import contextlib
import random
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from dtype_conformance.targets.worker.adapter import Adapter
from dtype_mutations.catalogue import REFERENCE, load_catalogue
from dtype_mutations.diagnosis.faults import Fault, known_faults, sources_of
from dtype_mutations.worker import mutant_adapter
from dtype_spec.calls import Values
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import load_spec
from dtype_spec.operations import AREA_OF, OPERATIONS

SPEC = load_spec()
FAULTS = known_faults(SPEC)
_MUTANTS = load_catalogue()
_LISTED = [fault for fault in FAULTS if fault.patches]
# Like a real library, each implementation has only some dtypes: these, and those of its killers.
DTYPES = frozenset(
    {"bool", "bool1", "int8", "uint4", "int32", "sym3", "asym12"}
    | {"float64", "float32", "bfloat16", "float8_e4m3fn"}
    | {"mxfp4", "nvfp4", "ggml_q4_0"}
)


class Planted(NamedTuple):
    name: str
    sources: dict[str, str]
    faults: tuple[Fault, ...]  # none, if the catalogue lacks it
    profile: str
    ops: frozenset[str]
    dtypes: frozenset[str]
    change: Callable[[Values], Values] | None = None  # what is then done to each result


def listed(seed: int) -> Iterator[Planted]:
    """Every listed mutant, in an order that the seed decides."""
    for fault in random.Random(seed).sample(_LISTED, len(_LISTED)):
        if planted := with_faults(fault):
            yield planted


def pairs(seed: int, same_operation: bool) -> Iterator[Planted]:
    """Pairs whose patches fit together, and in which neither fault hides the other's killer."""
    every_pair = [
        (a, b)
        for a, b in combinations(_LISTED, 2)
        if not same_operation or not a.ops.isdisjoint(b.ops)
    ]
    for a, b in random.Random(seed).sample(every_pair, len(every_pair)):
        planted = with_faults(a, b)
        if planted and _shows(a, beside=b, planted=planted) and _shows(b, a, planted):
            yield planted


def unlisted(seed: int) -> Iterator[Planted]:
    """mutmut's mutants of the reference."""
    changes = mutmut_changes()
    for change in random.Random(seed).sample(changes, len(changes)):
        yield Planted(change.name, change.sources(), (), "strict", frozenset(OPERATIONS), DTYPES)


class Change(NamedTuple):
    file: str
    module: Any  # as libcst reads it
    mutation: Any

    @property
    def name(self) -> str:
        """The file, and the first line that changes, before and after."""
        lines = zip(*(t.splitlines() for t in (self.module.code, self._text())), strict=False)
        old, new = next((pair for pair in lines if pair[0] != pair[1]), ("", ""))
        return f"{self.file}: {old.strip()}  =>  {new.strip()}"

    def sources(self) -> dict[str, str]:
        return {self.file: self._text()}

    def _text(self) -> str:
        nodes = self.mutation.original_node, self.mutation.mutated_node
        return str(self.module.deep_replace(*nodes).code)


def mutmut_changes() -> list[Change]:
    from mutmut.mutation.file_mutation import create_mutations

    changes = []
    # mutmut looks for its settings in the working folder, and takes the usual ones if it has src/.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("src").mkdir()
        for path in sorted(REFERENCE.rglob("*.py")):
            module, mutations, _, _ = create_mutations(str(path), path.read_text("utf-8"))
            file = path.relative_to(REFERENCE).as_posix()
            changes += [Change(file, module, mutation) for mutation in mutations]
    return changes


def with_faults(*faults: Fault) -> Planted | None:
    """The reference with these listed faults, under the first profile that has their killers."""
    killers = [SPEC.cases[_MUTANTS[fault.id].killer] for fault in faults]
    calls = [step.call for killer in killers for step in killer.steps]
    profiles = [
        profile.name
        for profile in SPEC.profiles.values()
        if all(killer.rule in profile.rules - profile.open_rules for killer in killers)
        and all(profile.covers(*call) for call in calls)
    ]
    try:
        sources = sources_of(faults)
    except NoVerdictError:
        return None
    if not profiles:
        return None
    ops = frozenset(op for call in calls for op in OPERATIONS if AREA_OF[op] == AREA_OF[call.op])
    dtypes = DTYPES.union(*(OPERATIONS[op].dtypes(args) for op, args in calls))
    return Planted(" + ".join(f.id for f in faults), sources, faults, profiles[0], ops, dtypes)


@cache
def adapter_of(fault: Fault) -> Adapter:
    return mutant_adapter(sources_of((fault,)))


def _shows(fault: Fault, beside: Fault, planted: Planted) -> bool:
    """Whether adding the fault to the other changes an answer of its killer."""
    profile = SPEC.profiles[planted.profile]
    steps = SPEC.cases[_MUTANTS[fault.id].killer].steps
    calls = [profile.as_usual(step).call for step in steps]
    both, other = mutant_adapter(planted.sources), adapter_of(beside)
    return any(repr(both.answer(call)) != repr(other.answer(call)) for call in calls)
