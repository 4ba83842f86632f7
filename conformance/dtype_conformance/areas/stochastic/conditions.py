"""What must hold of a stochastic cast's answers."""

from collections.abc import Callable
from functools import partial

import numpy as np

from dtype_conformance.areas.stochastic.draws import Draws, read_draws
from dtype_conformance.areas.stochastic.odds import (
    IDEAL,
    Scheme,
    bias_bounds,
    fits,
    fitting_schemes,
    is_near_a_fit,
    surprise,
)
from dtype_conformance.areas.stochastic.sharing import shared_noise
from dtype_conformance.expectation import Breach, Condition, Expectation, Observation
from dtype_reference.dtypes import Array
from dtype_spec.arrays import show_code
from dtype_spec.calls import Values

# A baseline pins the kind of a breach, so these words never change.
WRONG_LENGTH = "wrong length"
STRAY = "a result is neither neighbour"
FEW_BITS = "too few random bits"
WRONG_ODDS = "the odds are wrong"
WRONG_COUNT = "the count is wrong"


def stray(draws: Draws, args: Values) -> Breach | None:
    if not draws.is_stray.any():
        return None
    element = draws.is_stray.argmax()
    place = draws.element_inputs()[element]
    neighbours = dict.fromkeys([int(draws.inner[place]), int(draws.outer[place])])
    right = " or ".join(show_code(draws.target, code) for code in neighbours)
    got = show_code(draws.target, int(draws.got[element]))
    return Breach(STRAY, f"{STRAY}: {draws.shown(place)} gave {got}, not {right}", draws.is_stray)


def _wrong_odds(draws: Draws, args: Values) -> Breach | None:
    demanded = args["min_random_bits"]
    if fits(IDEAL, draws) or fitting_schemes(draws, demanded):
        return None
    sizes = bias_bounds(draws)
    if fewer := fitting_schemes(draws):
        bits = fewer[-1].bits
        kind, details = FEW_BITS, f"the odds are those of {bits}, and {demanded} are demanded"
        # Chance may hide the lack of one more.
        sizes["missing bits"] = demanded - bits - 1, demanded - bits
    else:
        place = int(surprise(draws.fractions, draws.aways, draws.counts).argmax())
        count = draws.counts[place]
        share = f"in {draws.aways[place] / count:.4g} of {count:,} draws"
        kind, details = WRONG_ODDS, f"{_where(draws, place)}, and took the other {share}"
    is_borderline = is_near_a_fit(draws, demanded)
    return Breach(kind, f"{kind}: {details}", steps=1, sizes=sizes, is_borderline=is_borderline)


def _wrong_count(draws: Draws, args: Values) -> Breach | None:
    bits, rounds = args["random_bits"], whole_rounds(draws, args)
    variants = "CBA" if args["variant"] == "any" else args["variant"]
    right = {v: Scheme(bits, v).chances(draws.fractions) * rounds for v in variants}
    wrong = {v: np.flatnonzero((rounds > 0) & (draws.aways != right[v])) for v in variants}
    closest = min(variants, key=lambda variant: wrong[variant].size)
    if not wrong[closest].size:
        return None
    place = wrong[closest][0]
    details = (
        f"{_where(draws, place)}, and took the other for {draws.aways[place]} of "
        f"{draws.counts[place]} values, where variant {closest} does for "
        f"{right[closest][place]:.0f}"
    )
    return Breach(WRONG_COUNT, f"{WRONG_COUNT}: {details}", steps=1)


def whole_rounds(draws: Draws, args: Values) -> Array:
    """How often each input is given every value of the random bits. It is 0 unless that is even."""
    size = 2 ** args["random_bits"]
    rounds = np.zeros(draws.codes.size, np.int64)
    may_be_whole = draws.counts % size == 0
    if may_be_whole.any():
        # A row for each input that may be whole, and row 0 for all the others.
        rows = np.where(may_be_whole, np.cumsum(may_be_whole), 0)
        cells = (rows * size)[draws.run_inputs].repeat(draws.run_lengths) + args["random"]
        table = np.bincount(cells, minlength=(rows.max() + 1) * size).reshape(-1, size)[1:]
        rounds[may_be_whole] = np.where(table.min(1) == table.max(1), table[:, 0], 0)
    return rounds


def _where(draws: Draws, place: int) -> str:
    fraction = f"{draws.fractions[place]:.6g} of a step"
    return f"{draws.shown(place)} lies {fraction} from its neighbour nearer to zero"


Test = Callable[[Draws, Values], Breach | None]


def first_breach(tests: tuple[Test, ...], args: Values, got: Values) -> Breach | None:
    if got["codes"].size != args["codes"].size:
        lengths = f"{got['codes'].size}, not {args['codes'].size}"
        return Breach(WRONG_LENGTH, f"{WRONG_LENGTH}: {lengths}")
    if not got["codes"].size:
        return None
    draws = read_draws(args, got)
    for test in tests:
        if breach := test(draws, args):
            return breach
    return None


def note(expectation: Expectation, got: Values) -> str | None:
    """Where only one answer is right: which input of a long call moved."""
    breach = first_breach((stray,), expectation.step.call.args, got)
    return breach.note if breach else None


def steps_off(seen: Observation) -> Array | None:
    """Where only one answer is right, the other neighbour is one step off."""
    return None if note(seen.expectation, seen.answer.result) else np.ones(1)


# The odds mean nothing unless the draws are between the neighbours, and are independent.
CONDITIONS: dict[tuple[str, str], Condition] = {
    ("stochastic_cast", "neighbour"): partial(first_breach, (stray,)),
    ("stochastic_cast", "independent"): partial(first_breach, (stray, shared_noise)),
    ("stochastic_cast", "odds"): partial(first_breach, (stray, shared_noise, _wrong_odds)),
    ("stochastic_cast_from_bits", "neighbour"): partial(first_breach, (stray,)),
    ("stochastic_cast_from_bits", "counts"): partial(first_breach, (stray, _wrong_count)),
}
