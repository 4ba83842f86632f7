"""The faults that a diagnosis can name: the listed mutants, and each area's variations."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from dtype_conformance.area import Variation, area_named
from dtype_mutations.catalogue import Mutant, Patch, load_catalogue, patched_sources
from dtype_spec.calls import Answer, Call
from dtype_spec.errors import NoVerdictError
from dtype_spec.model import Spec
from dtype_spec.operations import AREAS


@dataclass(frozen=True, eq=False)
class Fault:
    id: str
    title: str  # reads after "it"
    fix: str
    public_bug: str = ""
    ops: frozenset[str] = frozenset()  # where it is known to show; empty if not known
    patches: tuple[Patch, ...] = ()
    variation: Variation | None = None
    format: str = ""  # the only file format that it can show in, if there is one


# One fault, or two that are planted together.
Candidate = tuple[Fault, ...]
Ask = Callable[[list[Call]], Iterable[Answer]]


def known_faults(spec: Spec) -> list[Fault]:
    """Every known fault. Where two give the same answers, the earlier is named."""
    listed = {name: _listed(spec, name, mutant) for name, mutant in load_catalogue().items()}
    faults = list(listed.values())
    for name, operations in AREAS.items():
        ops = frozenset([operations.ALL[0].name])
        for variation in area_named(name).variations:
            fault = listed.get(variation.id) or Fault(*variation[:3], ops=ops)
            faults.append(replace(fault, patches=(), variation=variation))
    return faults


def sources_of(candidate: Candidate) -> dict[str, str]:
    """The reference's files with the patches of all these faults, in an order in which they fit."""
    try:
        return _patched(candidate)
    except NoVerdictError:
        return _patched(candidate[::-1])


def ask_with_faults(candidate: Candidate, ask: Ask, calls: list[Call]) -> list[Answer]:
    """The candidate's answers. `ask` reaches a reference that has its `sources_of`."""
    if not candidate:
        return list(ask(calls))
    first, ask_the_rest = candidate[0], partial(ask_with_faults, candidate[1:], ask)
    if first.variation:
        calls = first.variation.rewrite(calls, ask_the_rest)
    return ask_the_rest(calls)


def _patched(faults: Candidate) -> dict[str, str]:
    patches = [patch for fault in faults for patch in fault.patches]
    return patched_sources(faults[0].id, Mutant(fault="", killer="", patch=patches))


def _listed(spec: Spec, name: str, mutant: Mutant) -> Fault:
    calls = spec.cases[mutant.killer].outline if mutant.killer in spec.cases else []
    ops = frozenset(call.op for call in calls)
    fault = Fault(name, mutant.fault, mutant.fix, mutant.models, ops, tuple(mutant.patch))
    format = calls[0].args.get("format", "") if calls else ""
    is_in_its_own_code = all(format in patch.file for patch in mutant.patch)
    return replace(fault, format=format) if is_in_its_own_code else fault
