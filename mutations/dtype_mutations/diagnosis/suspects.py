"""What an implementation is compared with: the listed mutants, and other conventions of a cast."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import combinations
from typing import NamedTuple

from dtype_conformance.implementation import Implementation
from dtype_conformance.oracle import right_answer
from dtype_mutations.catalogue import load_catalogue, patched_sources
from dtype_spec.calls import Answer, Call
from dtype_spec.model import Spec
from dtype_spec.operations import TOPICS

Ask = Callable[[list[Call]], Iterable[Answer]]


class Suspect(NamedTuple):
    fault: str  # reads after "it"
    fix: str
    public_bug: str = ""


_ROUND = "Round to the nearer neighbour, and a tie to the one whose last bit is 0."
_KEEP = "Switch flush-to-zero off around the cast, or handle subnormals with integer operations."
_ONCE = "Round straight from the source, or round the first step to odd."
_TWICE = "https://github.com/jax-ml/ml_dtypes/pull/401"

_DEPARTURES = {
    ("rounding", "nearest-even"): Suspect("always rounds to nearest", "Apply the mode asked for."),
    ("rounding", "nearest-away"): Suspect("rounds ties away from zero", _ROUND),
    ("rounding", "toward-zero"): Suspect("truncates instead of rounding", _ROUND),
    ("rounding", "up"): Suspect("rounds up", _ROUND),
    ("rounding", "down"): Suspect("rounds down", _ROUND),
    ("rounding", "chop"): Suspect(
        "truncates a float32 to its top 16 bits, NaNs included",
        f"Test for NaN first. {_ROUND}",
    ),
    ("overflow", "saturate"): Suspect(
        "saturates", "Let infinity, and whatever rounds past the largest value, overflow."
    ),
    ("overflow", "saturate-finite"): Suspect(
        "saturates finite numbers only", "Treat infinity and finite overflow alike."
    ),
    ("overflow", "nonsaturate"): Suspect("does not saturate", "Clamp to the largest value."),
    ("subnormals", "flush"): Suspect("flushes subnormals to zero", _KEEP),
    ("subnormals", "flush-inputs"): Suspect("reads subnormal inputs as zero", _KEEP),
    ("subnormals", "flush-results"): Suspect("flushes subnormal results to zero", _KEEP),
    ("subnormals", "keep"): Suspect("keeps subnormals", "Flush them when asked to."),
    **{
        ("via", dtype): Suspect(f"rounds twice, by way of {dtype}", _ONCE, _TWICE)
        for dtype in ("float32", "float64", "float16", "bfloat16")
    },
}


def other_conventions(at_once: int) -> Iterator[tuple[Suspect, Ask]]:
    """Casts that depart from the convention asked for in this many ways."""
    for departures in combinations(_DEPARTURES, at_once):
        if len(dict(departures)) == at_once:
            faults, fixes, bugs = zip(*(_DEPARTURES[key] for key in departures), strict=True)
            suspect = Suspect(" and ".join(faults), " ".join(fixes), max(bugs))
            yield suspect, partial(map, partial(_cast_otherwise, dict(departures)))


def listed_mutants(
    spec: Spec, host: Implementation, ops: Collection[str]
) -> Iterator[tuple[Suspect, Ask]]:
    """The mutants on the same topic as these operations, each loaded into `host` in its turn."""
    related = {op for topic in TOPICS if not topic.isdisjoint(ops) for op in topic}
    for name, mutant in load_catalogue().items():
        if any(step.call.op in related for step in spec.cases[mutant.killer].steps):
            host.load(sources=patched_sources(name, mutant))
            yield Suspect(mutant.fault, mutant.fix, mutant.models), host.ask


def _cast_otherwise(departures: dict[str, str], call: Call) -> Answer:
    args = call.args | departures
    if via := args.get("via"):
        if via in (args["source"], args["target"]):
            return Answer("unsupported", {})
        first = args | {"target": via, "rounding": "nearest-even", "overflow": "nonsaturate"}
        args |= {"source": via} | right_answer(Call("cast", first)).result
    return right_answer(Call("cast", args))
