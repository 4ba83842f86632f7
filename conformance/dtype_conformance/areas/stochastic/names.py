"""What one wrong answer of a stochastic cast shows, as listed mutants' ids or as titles."""

import numpy as np

from dtype_conformance.area import Ask
from dtype_conformance.areas.stochastic import conditions
from dtype_conformance.areas.stochastic.draws import Draws, read_draws
from dtype_conformance.areas.stochastic.inputs import in_step, near_one
from dtype_conformance.areas.stochastic.odds import Scheme
from dtype_conformance.expectation import Observation
from dtype_reference.casts.exact import read
from dtype_reference.dtypes import format_of, lookup
from dtype_spec.calls import Call

SAME_NOISE = "stochastic/same-noise"
NOT_RANDOM = "rounds equal inputs alike in every call: its noise is missing, or always the same"

_CARRY_LOST = "stochastic/carry-lost"
_CENTRED = "stochastic/noise-centred"
_COIN_TOSS = "stochastic/coin-toss"
_FLUSHED = "stochastic/subnormals-flushed"
_TOO_OFTEN = "stochastic/too-often"
_TOO_RARELY = "stochastic/too-rarely"
_VARIANT_IGNORED = "stochastic/variant-ignored"
_EXACT_MOVED = "moves a value that needs no rounding, in a stochastic cast"
_NEITHER = "rounds at random to a value that is neither neighbour"
_WRONG_COUNT = "rounds away from zero for the wrong number of random values"


# One draw for each call gives the same answer in all of these once in 2**31 times.
_CALLS = 32


def names_of(seen: Observation, ask: Ask) -> list[str]:
    """What the breach shows by itself, and then the faults that would cause it too."""
    args, result = seen.step.call.args, seen.answer.result
    breach = seen.expectation.breach(seen.answer)
    breach = breach or conditions.first_breach((conditions.stray,), args, result)
    kind = breach.kind if breach else ""
    if kind == conditions.WRONG_LENGTH:
        return ["returns the wrong length from a stochastic cast"]
    if kind == conditions.FEW_BITS:
        return ["rounds with fewer random bits than the profile demands"]
    if kind == conditions.SHARED_NOISE:
        return [SAME_NOISE]
    if kind == conditions.NO_VARIATION:
        varies = _varies_between_calls(ask, args["source"], args["target"])
        return [SAME_NOISE if varies else NOT_RANDOM, _CENTRED]
    draws = read_draws(args, result)
    if kind == conditions.STRAY:
        return _names_of_strays(draws)
    if kind == conditions.WRONG_ODDS:
        return _names_of_odds(draws)
    if kind == conditions.WRONG_COUNT:
        return _names_of_counts(draws, args["random_bits"])
    odds = _VARIANT_IGNORED, _TOO_RARELY, _TOO_OFTEN, _COIN_TOSS, _CENTRED, SAME_NOISE, _FLUSHED
    return ["takes the other neighbour than the case expects", *odds]


def _names_of_strays(draws: Draws) -> list[str]:
    runs = np.searchsorted(draws.starts, np.flatnonzero(draws.is_stray), "right") - 1
    if read(lookup(draws.source), draws.codes[runs]).nan.all():
        return ["stochastic/nan-lost"]
    fmt = format_of(lookup(draws.target))
    mantissa = (1 << fmt.mantissa_bits) - 1
    magnitude = (1 << fmt.exponent_bits + fmt.mantissa_bits) - 1
    inner, got = draws.inner[runs].astype(np.int64), draws.got[draws.is_stray].astype(np.int64)
    is_exact = (inner == draws.outer[runs]).all()
    title = _EXACT_MOVED if is_exact else _NEITHER

    fitting = []
    if not is_exact and ((inner & mantissa == mantissa) & (got == inner & ~mantissa)).all():
        fitting.append(_CARRY_LOST)
    is_subnormal = (inner & magnitude > 0) & (inner & magnitude <= mantissa)
    if (is_subnormal & (got & magnitude == 0)).all():
        fitting.append(_FLUSHED)
    # Under a power of two, one step down is two codes.
    if np.isin((inner & magnitude) - (got & magnitude), (1, 2)).all():
        fitting.append(_CENTRED)
    # Only centred noise moves an exact value down in half of its draws.
    share = runs.size / draws.counts[np.unique(runs)].sum()
    is_doubtful = fitting == [_CENTRED] and not (is_exact and abs(share - 0.5) < 0.1)
    return fitting if len(fitting) == 1 and not is_doubtful else [title, *fitting]


def _names_of_odds(draws: Draws) -> list[str]:
    shares = draws.aways / draws.counts
    is_near_a_half = np.abs(shares - 0.5) < 0.03
    if is_near_a_half.all():
        return [_COIN_TOSS]
    excess = shares - draws.fractions
    # Five standard deviations, at the most that they can be.
    is_off = np.abs(excess) > 2.5 / np.sqrt(draws.counts)
    directions = np.sign(excess[is_off] if is_off.any() else [excess.sum()])
    if (directions > 0).all():
        return [_TOO_OFTEN]
    if (directions < 0).all():
        return [_TOO_RARELY, _CENTRED]
    return ["rounds with odds that do not follow the distance"]


def _names_of_counts(draws: Draws, bits: int) -> list[str]:
    is_counted = (draws.counts == 2**bits) & (draws.fractions > 0)
    aways, fractions = draws.aways[is_counted], draws.fractions[is_counted]
    least, most = (Scheme(bits, variant).chances(fractions) for variant in "AB")
    causes = {
        _COIN_TOSS: (aways == 2 ** (bits - 1)).all(),
        SAME_NOISE: (aways % 2**bits == 0).all(),
        NOT_RANDOM: (aways % 2**bits == 0).all(),
        _CENTRED: (aways <= most).all(),
        _TOO_RARELY: (aways <= most).all(),
        _TOO_OFTEN: (aways >= least).all(),
        _FLUSHED: ((aways >= least) | (draws.inner[is_counted] == 0)).all(),
    }
    fitting = [name for name, fits in causes.items() if fits]
    # The counts of variant A break the rule only when another variant was asked for.
    return [_VARIANT_IGNORED if (aways == least).all() else _WRONG_COUNT, *fitting]


def _varies_between_calls(ask: Ask, source: str, target: str) -> bool:
    """Whether some call rounds a halfway input one way throughout, and another the other way."""
    halfway = in_step(source, target, near_one(target), [0.5])
    args = {"source": source, "target": target, "min_random_bits": 1}
    results = []
    for length in range(64, 64 + _CALLS):  # noise may be seeded with the length
        call = Call("stochastic_cast", args | {"codes": np.repeat(halfway, length)})
        answer = ask(call)
        if answer.status == "result":
            results.append(tuple(np.unique(answer.result["codes"])))
    return all(len(result) == 1 for result in results) and len(set(results)) > 1
