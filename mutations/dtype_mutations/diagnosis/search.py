"""Find the known faults that account for the failures.

There are hundreds of known faults and there may be thousands of failed checks, so not every fault
can be put to every check. The search has four stages:

1. Propose. A probe, which is a few inputs of one failed check, is put to each fault of its area.
   A fault fits if it gives the implementation's own answers to all of them.
2. Choose. Of several that fit, `tell_apart` picks one by asking the implementation more.
3. Weigh. That one is held to every check of each signature (an operation with its dtypes) where
   it may explain something. It holds only if it is nowhere wrong where the implementation is right.
   The inputs that it explains are taken out, and the next probe is made from what is left.
4. Prune. A fault is dropped if the others explain its inputs too, or if it fits only by chance.

Each wrong input of a signature is always in its `Account`, either as explained or as unexplained.
Counts bound the work, and no clock does, so a busy machine gives the same findings.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations, islice, zip_longest

from dtype_mutations.diagnosis.account import Account, account_for
from dtype_mutations.diagnosis.coincidence import is_coincidence, is_constant
from dtype_mutations.diagnosis.evidence import Evidence, shuffled
from dtype_mutations.diagnosis.faults import Candidate, Fault
from dtype_mutations.diagnosis.matching import Matcher
from dtype_mutations.diagnosis.record import Record, Signature
from dtype_mutations.diagnosis.telling_apart import tell_apart
from dtype_spec.operations import AREA_OF

# For each operation, how many failed checks are put to all faults of its area, and then to pairs.
_MAX_SEARCHES = 24
_MAX_PAIR_SEARCHES = 4
# How many small checks are looked at before whole signatures are.
_QUICK_LOOK = 4


class Search:
    def __init__(self, evidence: Evidence, matcher: Matcher, faults: list[Fault]) -> None:
        self._evidence = evidence
        self._matcher = matcher
        self._faults = faults
        self._found: list[Candidate] = []
        self._probes: dict[Record, Record | None] = {}
        self._accounts: dict[Signature, Account] = {}

    def run(self) -> dict[Signature, Account]:
        """An account of each signature that failed in the run."""
        for signature in dict.fromkeys(record.signature for record in self._evidence.reported):
            unexplained = {record: record.wrong for record in self._evidence.failed(signature)}
            self._accounts[signature] = Account([], {}, unexplained)
        by_op = defaultdict(list)
        for record in self._records_to_explain():
            by_op[record.signature.op].append(record)
        for records in by_op.values():
            for record, probe in islice(self._open(records), _MAX_SEARCHES):
                if not self._try(self._meeting(record), record, probe):
                    self._try([(fault,) for fault in self._faults_for(record)], record, probe)
            for record, probe in islice(self._open(records), _MAX_PAIR_SEARCHES):
                self._try([*self._meeting(record), *self._hidden(probe)], record, probe)
        self._drop_needless()
        self._drop_coincidences()
        return self._accounts

    def _records_to_explain(self) -> list[Record]:
        """The failed checks, one of each rule in turn, so that each class of input comes early."""
        records = [record for account in self._accounts.values() for record in account.unexplained]
        ops = {record.signature.op for record in records}
        constant = {op for op in sorted(ops) if is_constant(op, records, self._evidence)}
        by_rule: dict[object, list[Record]] = defaultdict(list)
        for record in sorted(records, key=lambda r: (not r.check.is_grid, shuffled(r.check.id))):
            if record.signature.op not in constant:
                by_rule[record.signature.op, record.check.rule_id, record.check.is_grid] += [record]
        return [record for turn in zip_longest(*by_rule.values()) for record in turn if record]

    def _open(self, records: list[Record]) -> Iterable[tuple[Record, Record]]:
        """Each record that is still unexplained when its turn comes, with its probe."""
        for record in records:
            if record in self._accounts[record.signature].unexplained:
                probe = self._probe(record)
                if probe and _has_wrong_answer(probe):
                    yield record, probe

    def _probe(self, record: Record) -> Record | None:
        if record not in self._probes:
            inputs = self._accounts[record.signature].unexplained[record]
            self._probes[record] = self._evidence.probe(record, inputs)
        return self._probes[record]

    def _faults_for(self, record: Record) -> list[Fault]:
        """Those of its area that can show in its format."""
        area = AREA_OF[record.signature.op]
        faults = [f for f in self._faults if not f.ops or area in map(AREA_OF.get, f.ops)]
        return [fault for fault in faults if fault.format in ("", record.signature.format)]

    def _meeting(self, record: Record) -> list[Candidate]:
        """Pairs of found faults that err in this signature. Together they can look like a third."""
        if len(self._found) < 2:
            return []
        failed = self._evidence.failed(record.signature)
        match = self._matcher.match
        return _pairs([c for c in self._found if any(match(c, r).errs.any() for r in failed)])

    def _hidden(self, probe: Record) -> list[Candidate]:
        """A fault that was found, with one that it may hide."""

        def errs(fault: Fault) -> bool:
            return bool(self._matcher.match((fault,), probe).errs.any())

        firsts = [fault for fault, *more in self._found if not more and errs(fault)]
        faults = self._faults_for(probe)
        return [(a, b) for a in firsts[:2] for b in faults if b.id != a.id and errs(b)]

    def _try(self, candidates: list[Candidate], record: Record, probe: Record) -> bool:
        """Weigh the best of the candidates that fit the probe. Whether there is any."""
        weighed = self._accounts[record.signature].candidates
        new = [candidate for candidate in candidates if candidate not in weighed]
        # One call rules most of them out.
        first = Record(probe.check, probe.observations[:1])
        likely = [c for c in new if len(probe.observations) == 1 or self._fits(c, first)]
        fitting = [candidate for candidate in likely if self._fits(candidate, probe)]
        if fitting:
            self._accept(tell_apart(fitting, record, self._evidence, self._matcher))
        return bool(fitting)

    def _fits(self, candidate: Candidate, record: Record) -> bool:
        return self._matcher.match(candidate, record).is_exact

    def _accept(self, candidate: Candidate) -> None:
        """Weigh it, on every input, in each signature where it explains something new."""
        if candidate not in self._found:
            self._found.append(candidate)
        for signature, account in self._accounts.items():
            if candidate in account.candidates:
                continue
            if any(self._may_explain(candidate, record) for record in account.unexplained):
                self._replace(signature, self._account(signature, [*account.candidates, candidate]))

    def _may_explain(self, candidate: Candidate, record: Record) -> bool:
        probe = self._probe(record)
        if not probe or not probe.wrong.any():
            probe = record
        return bool(self._matcher.match(candidate, probe).explains.any())

    def _drop_needless(self) -> None:
        """Drop each candidate whose inputs the others account for as well, the least first."""
        reach: Counter[Candidate] = Counter()
        for account in self._accounts.values():
            reach.update({c: len(records) for c, records in account.explained.items()})
        for candidate in sorted(self._found, key=lambda candidate: reach[candidate]):
            others = [other for other in self._found if other != candidate and reach[other]]
            pairs = [pair for pair in _pairs(others) if pair not in self._found]
            if self._hand_over(candidate, others):
                self._found.remove(candidate)
            elif pairs and self._hand_over(candidate, [*others, *pairs]):
                self._found.remove(candidate)
                self._found += pairs

    def _hand_over(self, candidate: Candidate, others: list[Candidate]) -> bool:
        """Put the others in its place, unless that leaves more unexplained."""
        own = [
            r for account in self._accounts.values() for r in account.explained.get(candidate, {})
        ]
        for record in sorted(own, key=lambda record: record.wrong.size)[:_QUICK_LOOK]:
            if not any(self._matcher.match(other, record).errs.any() for other in others):
                return False
        accounts = {}
        for signature, old in self._accounts.items():
            if candidate in old.candidates:
                accounts[signature] = new = self._account(signature, others)
                if new.unexplained_count() > old.unexplained_count():
                    return False
        self._accounts |= accounts
        return True

    def _drop_coincidences(self) -> None:
        while doubtful := next(filter(self._is_coincidence, self._found), None):
            self._found.remove(doubtful)
            for signature, account in self._accounts.items():
                if doubtful in account.candidates:
                    others = [other for other in account.candidates if other != doubtful]
                    self._accounts[signature] = self._account(signature, others)

    def _is_coincidence(self, candidate: Candidate) -> bool:
        accounts = list(self._accounts.values())
        return is_coincidence(candidate, self._found, accounts, self._evidence, self._matcher)

    def _account(self, signature: Signature, candidates: list[Candidate]) -> Account:
        return account_for(self._evidence.records(signature), candidates, self._matcher)

    def _replace(self, signature: Signature, account: Account) -> None:
        # A probe is made of inputs that are unexplained, and these have changed.
        for record in self._accounts[signature].unexplained:
            self._probes.pop(record, None)
        self._accounts[signature] = account


def _pairs(candidates: list[Candidate]) -> list[Candidate]:
    """Each pair of the first three single faults."""
    faults = [fault for fault, *more in candidates if not more]
    return list(combinations(sorted(faults[:3], key=lambda fault: fault.id), 2))


def _has_wrong_answer(probe: Record) -> bool:
    """A crash or an exception speaks for itself, and tells no two faults apart."""
    statuses = {seen.answer.status for seen in probe.observations if seen.wrong.any()}
    return not statuses.isdisjoint({"result", "refused"})
