"""Whether elements share their noise, within a call or between calls.

Halfway between its neighbours, every permitted scheme tosses a fair coin. So a long run of such an
input shows the top bit of each element's noise, and a pattern in those tosses is a fault.

A condition is given one call at a time. So the calls of a check that are to be compared each carry
a `Turn` among their arguments, which no implementation is sent. It keeps the call's tosses for the
calls that follow.
"""

from dataclasses import dataclass

import numpy as np

from dtype_conformance.areas.stochastic.draws import Draws
from dtype_conformance.display.words import plural
from dtype_conformance.expectation import Breach
from dtype_reference.dtypes import Array
from dtype_spec.calls import Values

# A baseline pins the kind of a breach, so these words never change.
NO_VARIATION = "equal inputs all round alike"
SHARED_NOISE = "elements share their noise"
SAME_IN_EACH_CALL = "calls share their noise"

# In a run this long, a pattern cannot be chance.
LONG_RUN = 2**14
# So many tosses never come twice by chance.
_WINDOW = 512
# Each distance between the lanes of a vector, and the usual lengths of a row or a launch.
_LAGS = (*range(1, 33), *(2**bits for bits in range(6, 21)))
# Half of a long run's tosses agree this much too often with a chance under e**-64.
_MARGIN = 1 / 16


@dataclass
class Turn:
    earlier: "Turn | None" = None
    tosses: Array | None = None  # once the call has been judged


def shared_noise(draws: Draws, args: Values) -> Breach | None:
    is_long_half = (draws.fractions[draws.run_inputs] == 0.5) & (draws.run_lengths >= LONG_RUN)
    if not is_long_half.any():
        return None
    run = is_long_half.argmax()
    start, count = draws.run_lengths[:run].sum(), draws.run_lengths[run]
    tosses = draws.is_away[start : start + count]
    inputs = f"{count:,} copies of {draws.shown(draws.run_inputs[run])}, which is halfway,"
    if ((draws.aways == 0) | (draws.aways == draws.counts)).all():
        return _breach(NO_VARIATION, f"{inputs} all gave one answer")
    if not 0.1 < _share(tosses) < 0.9:
        return None  # such odds are wrong, and would make any pattern likely
    turn = args.get("turn")
    pattern = _plain_pattern(tosses) or (turn and _faint_pattern(tosses))
    if pattern:
        return _breach(SHARED_NOISE, f"the answers to {inputs} {pattern}")
    if turn is None:
        return None
    turn.tosses = tosses
    if turn.earlier and (likeness := _likeness(turn.earlier.tosses, tosses)):
        return _breach(SAME_IN_EACH_CALL, f"the answers to {inputs} {likeness}")
    return None


def _breach(kind: str, details: str) -> Breach:
    return Breach(kind, f"{kind}: {details}", steps=1)


def _plain_pattern(tosses: Array) -> str | None:
    period = tosses.tobytes().find(tosses[: tosses.size // 2].tobytes(), 1)
    if period > 0:
        return f"repeat every {plural(period, 'element')}"
    changes = int(np.count_nonzero(tosses[1:] != tosses[:-1]))
    if changes < 0.6 * (1 - _agreement_by_chance(tosses, tosses)) * tosses.size:
        return f"change only {plural(changes, 'time')}"
    return None


def _faint_pattern(tosses: Array) -> str | None:
    """Only some lanes may share their noise, or only some rows."""
    again = tosses.tobytes().find(tosses[:_WINDOW].tobytes(), 1)
    if again > 0:
        return f"start again at element {again:,}"
    most = _agreement_by_chance(tosses, tosses) + _MARGIN
    for lag in _LAGS:
        if tosses.size - lag < LONG_RUN // 2:
            break
        agreement = _share(tosses[lag:] == tosses[:-lag])
        if agreement > most:
            return f"agree in {agreement:.0%} of the elements that are {lag:,} apart"
    return None


def _likeness(earlier: Array | None, tosses: Array) -> str | None:
    if earlier is None or earlier.size != tosses.size:
        return None
    agreement = _share(earlier == tosses)
    if agreement > _agreement_by_chance(earlier, tosses) + _MARGIN:
        return f"agree in {agreement:.0%} of the elements with those of the call before"
    # A generator's counter may move on by less than a call has used.
    shift = earlier.tobytes().find(tosses[:_WINDOW].tobytes())
    if shift >= 0:
        return f"start with those that the call before gave from element {shift:,} on"
    return None


def _agreement_by_chance(one: Array, other: Array) -> float:
    """Two coins that lean the same way agree more often than fair ones."""
    heads, other_heads = _share(one), _share(other)
    return max(heads * other_heads + (1 - heads) * (1 - other_heads), 0.5)


def _share(flags: Array) -> float:
    return float(np.count_nonzero(flags) / flags.size)
