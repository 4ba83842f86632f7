"""The faults that a diagnosis can name: the listed mutants, and other ways to make a cast."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from dtype_mutations.catalogue import Mutant, Patch, load_catalogue, patched_sources
from dtype_spec.calls import Answer, Call
from dtype_spec.errors import NoVerdictError
from dtype_spec.model import Spec


@dataclass(frozen=True, eq=False)
class Fault:
    id: str
    title: str  # reads after "it"
    fix: str
    public_bug: str = ""
    ops: frozenset[str] = frozenset({"cast"})  # where it is known to show; empty if not known
    patches: tuple[Patch, ...] = ()
    options: dict[str, str] = field(default_factory=dict)  # a cast uses these, whatever is asked
    via: str = ""  # the dtype that a cast goes through


# One fault, or two that are planted together.
Candidate = tuple[Fault, ...]
Ask = Callable[[list[Call]], Iterable[Answer]]

_ROUND = "Round to the nearer neighbour, and a tie to the one whose last bit is 0."
_ONCE = "Round straight from the source, or round the first step to odd."

# One that has a listed mutant's id is another form of that fault, and takes its words.
_OTHER_CASTS = (
    Fault("rounding/truncates", "", "", options={"rounding": "toward-zero"}),
    Fault("rounding/always-up", "always rounds up", _ROUND, options={"rounding": "up"}),
    Fault("rounding/always-down", "always rounds down", _ROUND, options={"rounding": "down"}),
    Fault(
        "rounding/chops",
        "truncates a float32 to its top 16 bits, NaNs included",
        f"Test for NaN first. {_ROUND}",
        options={"rounding": "chop"},
    ),
    Fault(
        "special/subnormals-flushed",
        "flushes subnormals to zero",
        "Switch flush-to-zero off around the cast, or handle subnormals with integer operations.",
        options={"subnormals": "flush"},
    ),
    Fault(
        "special/finite-saturated",
        "saturates finite numbers only",
        "Treat infinity and finite overflow alike.",
        options={"overflow": "saturate-finite"},
    ),
    *(
        Fault(f"rounding/by-way-of-{via}", f"rounds twice, by way of {via}", _ONCE, via=via)
        for via in ("float32", "float64", "float16", "bfloat16")
    ),
)


def known_faults(spec: Spec) -> list[Fault]:
    """Every known fault. Of twins, the earlier is the one to name."""
    listed = {name: _listed(spec, name, mutant) for name, mutant in load_catalogue().items()}
    others = [
        replace(listed[other.id], patches=(), options=other.options, via=other.via)
        if other.id in listed
        else other
        for other in _OTHER_CASTS
    ]
    return [*listed.values(), *others]


def sources_of(candidate: Candidate) -> dict[str, str]:
    """The reference's files with the patches of all these faults, in an order in which they fit."""
    try:
        return _patched(candidate)
    except NoVerdictError:
        return _patched(candidate[::-1])


def ask_with_faults(candidate: Candidate, ask: Ask, calls: list[Call]) -> list[Answer]:
    """The candidate's answers. `ask` reaches a reference that has its `sources_of`."""
    for fault in candidate:
        calls = [_with_options(call, fault.options) for call in calls]
    for fault in candidate:
        if fault.via:
            calls = _from_halfway(calls, fault.via, ask)
    return list(ask(calls))


def _patched(faults: Candidate) -> dict[str, str]:
    patches = [patch for fault in faults for patch in fault.patches]
    return patched_sources(faults[0].id, Mutant(fault="", killer="", patch=patches))


def _with_options(call: Call, options: dict[str, str]) -> Call:
    if call.op not in ("cast", "cast_view"):
        return call
    if options.get("rounding") == "chop" and call.args["target"] != "bfloat16":
        return call
    return Call(call.op, call.args | options)


def _from_halfway(calls: list[Call], via: str, ask: Ask) -> list[Call]:
    """The calls, with each cast's input already cast to `via`."""
    detours = {
        index: call.args
        for index, call in enumerate(calls)
        if call.op == "cast" and via not in (call.args["source"], call.args["target"])
    }
    usual = {"target": via, "rounding": "nearest-even", "overflow": "nonsaturate"}
    firsts = [Call("cast", args | usual) for args in detours.values()]
    halfway = list(ask(firsts)) if firsts else []
    calls = list(calls)
    for (index, args), answer in zip(detours.items(), halfway, strict=False):
        if answer.status == "result":
            calls[index] = Call("cast", args | {"source": via} | answer.result)
    return calls


def _listed(spec: Spec, name: str, mutant: Mutant) -> Fault:
    steps = spec.cases[mutant.killer].steps if mutant.killer in spec.cases else []
    ops = frozenset(step.call.op for step in steps)
    return Fault(name, mutant.fault, mutant.fix, mutant.models, ops, tuple(mutant.patch))
