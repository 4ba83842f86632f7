"""Which of some candidates hold for one signature, and which wrong inputs each accounts for."""

from typing import NamedTuple

import numpy as np

from dtype_mutations.diagnosis.faults import Candidate
from dtype_mutations.diagnosis.matching import Match, Matcher
from dtype_mutations.diagnosis.record import Inputs, Record
from dtype_reference.dtypes import Array

_Matches = dict[Candidate, dict[Record, Match]]
_SMALL_REST = 1 / 8


class Account(NamedTuple):
    candidates: list[Candidate]  # those that were weighed, whether or not they hold
    explained: dict[Candidate, Inputs]  # for each that holds, its inputs
    unexplained: Inputs  # only the records that have any such input

    def unexplained_count(self) -> int:
        return sum(map(np.count_nonzero, self.unexplained.values()))


def account_for(records: list[Record], candidates: list[Candidate], matcher: Matcher) -> Account:
    """`records` are all the checks of one signature, passed ones too."""
    matches = {c: {record: matcher.match(c, record) for record in records} for c in candidates}
    while refuted := [
        candidate for candidate in matches if not _holds(candidate, matches, matcher)
    ]:
        del matches[min(refuted, key=lambda candidate: _explained_count(matches[candidate]))]
    account = Account(candidates, {candidate: {} for candidate in matches}, {})
    for record in records:
        shares = _shares(record, matches, matcher)
        for candidate, inputs in shares.items():
            if inputs.any():
                account.explained[candidate][record] = inputs
        if (rest := _rest(record, shares)).any():
            account.unexplained[record] = rest
    return account


def _holds(candidate: Candidate, matches: _Matches, matcher: Matcher) -> bool:
    own = matches[candidate]
    shows_alone = any(match.is_exact and match.explains.any() for match in own.values())
    for record, match in own.items():
        if not match.is_contradicted:
            continue
        # One fault can undo another: a tie that is rounded up to a subnormal, and then flushed.
        others = [other for other in _erring(record, matches) if other != candidate]
        together = (matcher.match(tuple(dict.fromkeys(candidate + o)), record) for o in others)
        if not shows_alone or all(both.is_contradicted for both in together):
            return False
    # What fits only some wrong inputs of its checks is likely to be a corner of another fault.
    # A check in a shape has been cut down, and so is more easily explained in full.
    whole = {r: match for r, match in own.items() if not r.check.shape and match.explains.any()}
    telling = whole or own
    left_over = {record: _rest(record, _shares(record, matches, matcher)) for record in telling}
    in_full = {record: match for record, match in telling.items() if not left_over[record].any()}
    return 2 * _explained_count(in_full) > _explained_count(telling)


def _shares(record: Record, matches: _Matches, matcher: Matcher) -> dict[Candidate, Array]:
    """The wrong inputs of the record that go to each candidate."""
    erring = _erring(record, matches)
    shares, rest = {}, record.wrong
    for candidate, match in erring.items():
        shares[candidate] = rest & match.explains
        rest = rest & ~match.explains
    if len(erring) > 1 and rest.any() and _do_meet(record, rest, list(erring), matcher):
        # Where two faults meet, the answer can be neither's own.
        for candidate, match in erring.items():
            shares[candidate] |= rest & match.errs
    return shares


def _do_meet(record: Record, rest: Array, erring: list[Candidate], matcher: Matcher) -> bool:
    """Unless the rest is small, the faults must give most of it when they are planted together."""
    count = np.count_nonzero(rest)
    if count <= _SMALL_REST * np.count_nonzero(record.wrong):
        return True
    together = tuple(dict.fromkeys(fault for candidate in erring for fault in candidate))
    return bool(2 * np.count_nonzero(rest & matcher.match(together, record).explains) > count)


def _rest(record: Record, shares: dict[Candidate, Array]) -> Array:
    rest = record.wrong
    for inputs in shares.values():
        rest = rest & ~inputs
    return rest


def _erring(record: Record, matches: _Matches) -> dict[Candidate, Match]:
    return {c: own[record] for c, own in matches.items() if own[record].errs.any()}


def _explained_count(matches: dict[Record, Match]) -> int:
    return sum(int(np.count_nonzero(match.explains)) for match in matches.values())
