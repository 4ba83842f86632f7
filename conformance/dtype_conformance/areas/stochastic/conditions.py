"""What must hold of a stochastic cast's answers.

A baseline pins the kind of a breach, so the words of each kind never change.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from dtype_conformance.areas.stochastic.draws import Draws, read_draws
from dtype_conformance.areas.stochastic.odds import IDEAL, Scheme, fits, fitting_schemes, surprise
from dtype_conformance.display.words import plural
from dtype_conformance.expectation import Breach, Condition, Expectation, Observation
from dtype_reference.dtypes import Array
from dtype_spec.arrays import show_code
from dtype_spec.calls import Values

WRONG_LENGTH = "wrong length"
STRAY = "a result is neither neighbour"
NO_VARIATION = "equal inputs all round alike"
SHARED_NOISE = "elements share their noise"
FEW_BITS = "too few random bits"
WRONG_ODDS = "the odds are wrong"
WRONG_COUNT = "the count is wrong"

# In a run this long, a pattern cannot be chance.
_LONG_RUN = 2**14


def _in_the_odds(kind: str, details: str) -> Breach:
    """Each answer is a neighbour, so none is more than a step off."""
    return Breach(kind, f"{kind}: {details}", steps=1)


def stray(draws: Draws, args: Values) -> Breach | None:
    if not draws.is_stray.any():
        return None
    element = int(draws.is_stray.argmax())
    run = draws.run_of(element)
    ends = dict.fromkeys(show_code(draws.target, int(e[run])) for e in (draws.inner, draws.outer))
    got = show_code(draws.target, int(draws.got[element]))
    details = f"{draws.shown(run)} gave {got}, not {' or '.join(ends)}"
    return Breach(STRAY, f"{STRAY}: {details}", draws.is_stray)


def _dependent(draws: Draws, args: Values) -> Breach | None:
    """Halfway between its neighbours, every permitted scheme tosses a fair coin."""
    halves = np.flatnonzero((draws.fractions == 0.5) & (draws.counts >= _LONG_RUN))
    if not halves.size:
        return None
    run, aways = halves[0], draws.aways
    start, count = draws.starts[run], draws.counts[run]
    inputs = f"{count:,} copies of {draws.shown(run)}, which is halfway,"
    if ((aways == 0) | (aways == draws.counts)).all():
        return _in_the_odds(NO_VARIATION, f"{inputs} all gave one answer")
    tosses, share = draws.is_away[start : start + count], aways[run] / count
    if not 0.1 < share < 0.9:
        return None  # such odds are wrong, and would make any pattern likely
    if (period := tosses.tobytes().find(tosses[: count // 2].tobytes(), 1)) > 0:
        return _in_the_odds(
            SHARED_NOISE, f"the answers to {inputs} repeat every {plural(period, 'element')}"
        )
    changes = int(np.count_nonzero(tosses[1:] != tosses[:-1]))
    if changes < 0.6 * 2 * share * (1 - share) * count:
        return _in_the_odds(
            SHARED_NOISE, f"the answers to {inputs} change only {plural(changes, 'time')}"
        )
    return None


def _wrong_odds(draws: Draws, args: Values) -> Breach | None:
    demanded = args["min_random_bits"]
    if fits(IDEAL, draws, draws.aways) or fitting_schemes(draws, demanded):
        return None
    if fewer := fitting_schemes(draws):
        return _in_the_odds(
            FEW_BITS, f"the odds are those of {fewer[-1].bits}, and {demanded} are demanded"
        )
    aways = draws.aways
    run = int(surprise(draws.fractions, aways, draws.counts).argmax())
    return _in_the_odds(
        WRONG_ODDS,
        f"{draws.shown(run)} lies {draws.fractions[run]:.4g} of a step from its "
        f"neighbour nearer to zero, and took the other in {aways[run] / draws.counts[run]:.4g} of "
        f"{draws.counts[run]:,} draws",
    )


def _wrong_count(draws: Draws, args: Values) -> Breach | None:
    """Only an input that is given each value of the random bits in turn is counted."""
    bits, aways = args["random_bits"], draws.aways
    randoms = np.split(args["random"], draws.starts[1:])
    is_whole = np.array([np.array_equal(own, np.arange(own.size)) for own in randoms])
    is_whole &= draws.counts == 2**bits
    variants = "CBA" if args["variant"] == "any" else args["variant"]
    chances = {v: Scheme(bits, v).chances(draws.fractions) for v in variants}
    wrong = {v: np.flatnonzero(is_whole & (aways != chances[v])) for v in variants}
    closest = min(variants, key=lambda variant: wrong[variant].size)
    for run in wrong[closest].tolist():
        return _in_the_odds(
            WRONG_COUNT,
            f"{draws.shown(run)} lies {draws.fractions[run]:.6g} of a step from its "
            f"neighbour nearer to zero, and took the other for {aways[run]} of {2**bits} values, "
            f"where variant {closest} does for {chances[closest][run]:.0f}",
        )
    return None


Test = Callable[[Draws, Values], Breach | None]


def first_breach(tests: tuple[Test, ...], args: Values, got: Values) -> Breach | None:
    if got["codes"].size != args["codes"].size:
        lengths = f"{got['codes'].size}, not {args['codes'].size}"
        return Breach(WRONG_LENGTH, f"{WRONG_LENGTH}: {lengths}")
    if not got["codes"].size:
        return None
    draws = read_draws(args, got)
    return next(filter(None, (test(draws, args) for test in tests)), None)


def note(expectation: Expectation, got: Values) -> str | None:
    """Of a case that has one right answer: which input of a long call moved."""
    breach = first_breach((stray,), expectation.step.call.args, got)
    return breach.note if breach else None


def steps_off(seen: Observation) -> Array | None:
    """Of such a case, an answer that is the other neighbour is one step off."""
    return None if note(seen.expectation, seen.answer.result) else np.ones(1)


# The odds mean nothing unless the draws are between the neighbours, and are independent.
CONDITIONS: dict[tuple[str, str], Condition] = {
    ("stochastic_cast", "neighbour"): partial(first_breach, (stray,)),
    ("stochastic_cast", "independent"): partial(first_breach, (stray, _dependent)),
    ("stochastic_cast", "odds"): partial(first_breach, (stray, _dependent, _wrong_odds)),
    ("stochastic_cast_from_bits", "counts"): partial(first_breach, (stray, _wrong_count)),
}
