"""Name the fault of a stochastic cast. Its answers vary, so no mutant's can be set beside them."""

from collections import defaultdict
from functools import cache, partial

import numpy as np

from dtype_conformance.areas.stochastic import conditions
from dtype_conformance.areas.stochastic.draws import Draws, read_draws
from dtype_conformance.areas.stochastic.inputs import in_step, near_one
from dtype_conformance.judging.expectation import Observation
from dtype_conformance.judging.verdicts import Outcome
from dtype_conformance.reports.findings import Cause
from dtype_conformance.session import Session
from dtype_mutations.catalogue import load_catalogue
from dtype_reference.dtypes import format_of, lookup
from dtype_reference.exact import read
from dtype_spec.calls import Call
from dtype_spec.operations import AREA_OF

# One draw for each call gives the same answer in all of these once in 2**31 times.
_CALLS = 32
_NOT_RANDOM = "rounds equal inputs alike in every call: its noise is missing, or always the same"
_TITLES = {
    conditions.WRONG_LENGTH: "returns the wrong length from a stochastic cast",
    conditions.FEW_BITS: "rounds with fewer random bits than the profile demands",
    conditions.WRONG_COUNT: "rounds away from zero for the wrong number of random values",
}


def is_stochastic_failure(outcome: Outcome) -> bool:
    """A crash or an exception is diagnosed as that of any other operation is."""
    if outcome.result.verdict != "failed" or AREA_OF[outcome.result.op] != "stochastic":
        return False
    wrong = [seen for seen in outcome.observations if seen.wrong.any()]
    return all(s.answer.status == "result" and s.step.refusal != "required" for s in wrong)


def stochastic_causes(session: Session, outcomes: list[Outcome]) -> list[Cause]:
    varies = cache(partial(_varies_between_calls, session))
    groups: dict[str, dict[str, list[Observation]]] = defaultdict(lambda: defaultdict(list))
    is_far: dict[str, bool] = defaultdict(bool)
    for check, _, observations in outcomes:
        for seen in (seen for seen in observations if seen.wrong.any()):
            heading = _heading(seen)
            if heading == conditions.NO_VARIATION:
                name = "stochastic/same-noise" if varies(*check.dtypes) else _NOT_RANDOM
            else:
                name = _name(heading, seen)
            groups[name][check.id].append(seen)
            is_far[name] |= heading in (conditions.STRAY, conditions.WRONG_LENGTH)
    mutants, causes = load_catalogue(), []
    for name, failures in groups.items():
        cause = Cause(None, name, dict(failures), steps=None if is_far[name] else 1)
        if mutant := mutants.get(name):
            cause = cause._replace(
                fault=name, title=mutant.fault, fix=mutant.fix, public_bug=mutant.models
            )
        causes.append(cause)
    return causes


def _heading(seen: Observation) -> str:
    always = partial(conditions.first_breach, (conditions.stray,))
    breach = (seen.expectation.condition or always)(seen.step.call.args, seen.answer.result)
    return (breach or "").partition(":")[0]


def _name(heading: str, seen: Observation) -> str:
    """A listed mutant's id, or else a title."""
    if heading in _TITLES:
        return _TITLES[heading]
    if heading == conditions.SHARED_NOISE:
        return "stochastic/same-noise"
    draws = read_draws(seen.step.call.args, seen.answer.result)
    if heading == conditions.STRAY:
        return _name_of_strays(draws)
    if heading == conditions.WRONG_ODDS:
        return _name_of_odds(draws)
    return "takes the other neighbour than the case expects"


def _name_of_strays(draws: Draws) -> str:
    runs = np.searchsorted(draws.starts, np.flatnonzero(draws.is_stray), "right") - 1
    inner, got = draws.inner[runs].astype(np.int64), draws.got[draws.is_stray].astype(np.int64)
    if read(lookup(draws.source), draws.codes[runs]).nan.all():
        return "stochastic/nan-lost"
    if (inner == draws.outer[runs]).all():
        return "moves a value that needs no rounding, in a stochastic cast"
    mantissa = (1 << format_of(lookup(draws.target)).mantissa_bits) - 1
    if ((inner & mantissa == mantissa) & (got == inner & ~mantissa)).all():
        return "stochastic/carry-lost"
    return "rounds at random to a value that is neither neighbour"


def _name_of_odds(draws: Draws) -> str:
    shares = draws.aways / draws.counts
    is_near_a_half = np.abs(shares - 0.5) < 0.03
    if is_near_a_half.all():
        return "stochastic/coin-toss"
    excess = shares - draws.fractions
    # Five standard deviations, at the most that they can be.
    is_off = np.abs(excess) > 2.5 / np.sqrt(draws.counts)
    directions = np.sign(excess[is_off] if is_off.any() else [excess.sum()])
    if (directions > 0).all():
        return "stochastic/too-often"
    if (directions < 0).all():
        return "stochastic/too-rarely"
    return "rounds with odds that do not follow the distance"


def _varies_between_calls(session: Session, source: str, target: str) -> bool:
    """Whether some call rounds a halfway input one way throughout, and another the other way."""
    codes = np.repeat(in_step(source, target, near_one(target), [0.5]), 64)
    args = {"source": source, "target": target, "codes": codes, "min_random_bits": 1}
    answers = [session.asker.probe(Call("stochastic_cast", args)) for _ in range(_CALLS)]
    results = [answer.result["codes"] for answer in answers if answer.status == "result"]
    is_uniform = all(np.unique(result).size == 1 for result in results)
    return is_uniform and len({result.tobytes() for result in results}) > 1
