"""Name the fault behind a wrong answer of a stochastic cast.

No mutant's answers can be set beside random ones, so the name comes from what the draws show. One
fault shows in many checks, and each may show only a side of it: a cast that flushes subnormals also
rounds some inputs up too rarely. So each function here gives a list. The first entry is what these
draws show by themselves, and the others are faults that would cause them too. If another failure
has shown one of those, the two are told as one finding.

An entry is the id of a listed mutant, or else a title that reads after "it".
"""

import numpy as np

from dtype_conformance.area import Ask
from dtype_conformance.areas.stochastic import conditions, sharing
from dtype_conformance.areas.stochastic.draws import Draws, read_draws
from dtype_conformance.areas.stochastic.inputs import in_step, near_one
from dtype_conformance.areas.stochastic.odds import Scheme
from dtype_conformance.expectation import Observation
from dtype_reference.casts.exact import read
from dtype_reference.dtypes import format_of, lookup
from dtype_spec.calls import Call, Values

_CARRY_LOST = "stochastic/carry-lost"
_CENTRED = "stochastic/noise-centred"
_COIN_TOSS = "stochastic/coin-toss"
_FLUSHED = "stochastic/subnormals-flushed"
_NAN_LOST = "stochastic/nan-lost"
_SAME_NOISE = "stochastic/same-noise"
_TOO_OFTEN = "stochastic/too-often"
_TOO_RARELY = "stochastic/too-rarely"
_VARIANT_IGNORED = "stochastic/variant-ignored"

_EXACT_MOVED = "moves a value that needs no rounding, in a stochastic cast"
_FEW_BITS = "rounds with fewer random bits than the profile demands"
_NEITHER = "rounds at random to a value that is neither neighbour"
_NOT_RANDOM = "rounds equal inputs alike in every call: its noise is missing, or always the same"
_OTHER_NEIGHBOUR = "takes the other neighbour than the case expects"
_SAME_IN_EACH_CALL = "uses the same noise from one call to the next, so small updates never add up"
_TINY_NEVER_UP = "never rounds some numbers under the least subnormal up, in a stochastic cast"
_UNRELATED_ODDS = "rounds with odds that do not follow the distance"
_WRONG_COUNT = "rounds away from zero for the wrong number of random values"
_WRONG_LENGTH = "returns the wrong length from a stochastic cast"

# These kinds of breach need no closer look.
_BY_KIND = {
    conditions.WRONG_LENGTH: _WRONG_LENGTH,
    conditions.FEW_BITS: _FEW_BITS,
    sharing.SHARED_NOISE: _SAME_NOISE,
    sharing.SAME_IN_EACH_CALL: _SAME_IN_EACH_CALL,
}
# Each of these can make any one input take the wrong neighbour too often.
_CAUSES_OF_ODDS = _SAME_NOISE, _NOT_RANDOM, _FEW_BITS, _COIN_TOSS, _FLUSHED, _UNRELATED_ODDS
_ENOUGH_DRAWS = 2**13
# One draw for each call gives the same answer in all of these once in 2**31 times.
_CALLS = 32


def names_of(seen: Observation, ask: Ask) -> list[str]:
    """What the breach shows by itself, and then the faults that would cause it too."""
    args, result = seen.step.call.args, seen.answer.result
    breach = seen.expectation.breach(seen.answer)
    if breach is None:  # the rule has one right answer
        breach = conditions.first_breach((conditions.stray,), args, result)
    if breach is None:
        causes = _VARIANT_IGNORED, _TOO_RARELY, _TOO_OFTEN, _COIN_TOSS, _CENTRED, _SAME_NOISE
        return [_OTHER_NEIGHBOUR, *causes, _FLUSHED, _WRONG_COUNT]
    if breach.kind in _BY_KIND:
        return [_BY_KIND[breach.kind]]
    if breach.kind == sharing.NO_VARIATION and (name := _lack_of_noise(ask, args)):
        return [name, _CENTRED]
    draws = read_draws(args, result)
    if breach.kind == conditions.STRAY:
        return _names_of_strays(draws)
    if breach.kind == conditions.WRONG_COUNT:
        return _names_of_counts(draws, args)
    return _names_of_odds(draws)


def _names_of_strays(draws: Draws) -> list[str]:
    """For results that are neither neighbour of their input."""
    places = draws.element_inputs()[draws.is_stray]
    if read(lookup(draws.source), draws.codes[places]).nan.all():
        return [_NAN_LOST]
    fmt = format_of(lookup(draws.target))
    mantissa_mask = 2**fmt.mantissa_bits - 1
    magnitude_mask = 2 ** (fmt.exponent_bits + fmt.mantissa_bits) - 1
    inner = draws.inner[places].astype(np.int64)
    got = draws.got[draws.is_stray].astype(np.int64)
    inner_magnitude, got_magnitude = inner & magnitude_mask, got & magnitude_mask
    are_exact = (draws.inner[places] == draws.outer[places]).all()

    ends_a_binade = (inner & mantissa_mask) == mantissa_mask
    starts_that_binade = got == (inner & ~mantissa_mask)
    is_subnormal = (inner_magnitude > 0) & (inner_magnitude <= mantissa_mask)
    fits = {
        _CARRY_LOST: not are_exact and (ends_a_binade & starts_that_binade).all(),
        _FLUSHED: (is_subnormal & (got_magnitude == 0)).all(),
        # Under a power of two, one step down is two codes.
        _CENTRED: np.isin(inner_magnitude - got_magnitude, (1, 2)).all(),
    }
    fitting = [name for name in fits if fits[name]]
    if fitting in ([_CARRY_LOST], [_FLUSHED]):
        return fitting
    # Only centred noise moves an exact value down in half of its draws.
    share_moved = places.size / draws.counts[np.unique(places)].sum()
    if fitting == [_CENTRED] and are_exact and abs(share_moved - 0.5) < 0.1:
        return fitting
    return [_EXACT_MOVED if are_exact else _NEITHER, *fitting]


def _names_of_odds(draws: Draws) -> list[str]:
    """For draws between the right neighbours that no permitted scheme would make."""
    shares = draws.aways / draws.counts
    excess = shares - draws.fractions
    # Five standard deviations, at the most that they can be.
    is_off = np.abs(excess) > 2.5 / np.sqrt(draws.counts)
    errors = excess[is_off] if is_off.any() else excess.sum(keepdims=True)
    is_stuck_at_zero = (draws.inner % format_of(lookup(draws.target)).sign_bit == 0) & (shares == 0)
    if is_stuck_at_zero[is_off].all() and is_stuck_at_zero.any():
        return [_TINY_NEVER_UP, _TOO_RARELY, _CENTRED, *_CAUSES_OF_ODDS]
    if (errors > 0).all():
        names = [_TOO_OFTEN]
    elif (errors < 0).all():
        names = [_TOO_RARELY, _CENTRED]
    else:
        names = [_UNRELATED_ODDS]
    # A call that has been cut down shows too little of the odds to tell their causes apart.
    if draws.codes.size == 1 or draws.counts.min() < _ENOUGH_DRAWS:
        return [*names, *_CAUSES_OF_ODDS]
    # Draws that share their noise are fewer than they seem, and so err to either side by chance.
    return [_COIN_TOSS] if (np.abs(shares - 0.5) < 0.03).all() else [*names, _SAME_NOISE]


def _names_of_counts(draws: Draws, args: Values) -> list[str]:
    """For inputs that round away from zero under the wrong number of the given random values."""
    bits, rounds = args["random_bits"], conditions.whole_rounds(draws, args)
    is_counted = (rounds > 0) & (draws.fractions > 0)
    counts = draws.aways[is_counted] / rounds[is_counted]
    # No variant has a smaller count than A, and none a greater one than B.
    least = Scheme(bits, "A").chances(draws.fractions[is_counted])
    most = Scheme(bits, "B").chances(draws.fractions[is_counted])
    is_next_to_zero = draws.inner[is_counted] == 0

    # The counts of variant A break the rule only when another variant was asked for.
    names = [_VARIANT_IGNORED if (counts == least).all() else _WRONG_COUNT]
    if (counts == 2**bits / 2).all():
        names.append(_COIN_TOSS)
    if np.isin(counts, (0, 2**bits)).all():
        names += [_SAME_NOISE, _NOT_RANDOM]
    if (counts <= most).all():
        names += [_CENTRED, _TOO_RARELY]
    if (counts >= least).all():
        names.append(_TOO_OFTEN)
    if ((counts >= least) | is_next_to_zero).all():
        names.append(_FLUSHED)
    return names


def _lack_of_noise(ask: Ask, args: Values) -> str | None:
    """Why the copies of an ordinary halfway input all round alike in each call, if they do."""
    source, target = args["source"], args["target"]
    halfway = in_step(source, target, near_one(target), [0.5])
    results = set()
    for length in range(64, 64 + _CALLS):  # noise may be seeded with the length
        own = {"source": source, "target": target, "codes": np.repeat(halfway, length)}
        answer = ask(Call("stochastic_cast", own | {"min_random_bits": 1}))
        if answer.status == "result":
            results.add(tuple(np.unique(answer.result["codes"])))
    if any(len(result) > 1 for result in results):
        return None
    return _SAME_NOISE if len(results) > 1 else _NOT_RANDOM
