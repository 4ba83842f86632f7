"""Find the known faults that account for the failures. Counts bound the work, and no clock."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice, zip_longest

from dtype_mutations.diagnosis.account import Account, account_for
from dtype_mutations.diagnosis.coincidence import FIRST_SAMPLES, is_coincidence, is_constant
from dtype_mutations.diagnosis.evidence import Evidence, Record, Signature, shuffled
from dtype_mutations.diagnosis.faults import Candidate, Fault, area_of
from dtype_mutations.diagnosis.matching import Matcher

# For each area, how many failed checks are put to all its faults, and then to pairs of them.
_MAX_SEARCHES = 24
_MAX_PAIR_SEARCHES = 4
# Faults that still answer alike after a sample of this many signatures are taken for twins.
_MAX_SAMPLES = 128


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
        by_area = defaultdict(list)
        for record in self._records_to_explain():
            by_area[area_of(record.signature.op)].append(record)
        for area, records in by_area.items():
            faults = [fault for fault in self._faults if not fault.ops.isdisjoint(area)]
            for record, probe in islice(self._open(records), _MAX_SEARCHES):
                self._try([(fault,) for fault in faults], record, probe)
            for record, probe in islice(self._open(records), _MAX_PAIR_SEARCHES):
                self._try(self._pairs(faults, probe), record, probe)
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

    def _pairs(self, faults: list[Fault], probe: Record) -> list[Candidate]:
        """A fault that was found, with one that it may hide."""

        def errs(fault: Fault) -> bool:
            return bool(self._matcher.match((fault,), probe).errs.any())

        firsts = [fault for fault, *more in self._found if not more and errs(fault)]
        return [(a, b) for a in firsts[:2] for b in faults if b.id != a.id and errs(b)]

    def _try(self, candidates: list[Candidate], record: Record, probe: Record) -> None:
        match = self._matcher.match
        weighed = self._accounts[record.signature].candidates
        fitting = [c for c in candidates if match(c, probe).is_exact and c not in weighed]
        if fitting:
            self._accept(self._tell_apart(fitting, record.signature))

    def _tell_apart(self, fitting: list[Candidate], signature: Signature) -> Candidate:
        """The one that fits best, on questions that are the same whichever checks were run."""
        if len(fitting) > 1:
            fitting = self._best(fitting, self._evidence.records(signature))
        samples = islice(self._evidence.samples(signature.op), _MAX_SAMPLES)
        if len(fitting) > 1:
            first = [record for records in islice(samples, FIRST_SAMPLES) for record in records]
            fitting = self._best(fitting, [*self._evidence.cases(signature.op), *first])
        while len(fitting) > 1 and (records := next(samples, None)):
            fitting = self._best(fitting, records)
        # Of twins, one that is known to show in this very operation has the fitter words.
        return max(fitting, key=lambda candidate: signature.op in candidate[-1].ops)

    def _best(self, candidates: list[Candidate], records: list[Record]) -> list[Candidate]:
        """Those that explain most checks, and of these the ones that fewest contradict."""
        scores = {}
        for candidate in candidates:
            matches = [self._matcher.match(candidate, record) for record in records]
            explained = sum(m.explains.any() and not m.is_contradicted for m in matches)
            exact = sum(m.is_exact for m in matches)
            scores[candidate] = explained, exact, -sum(m.is_contradicted for m in matches)
        return [c for c in candidates if scores[c] == max(scores.values())]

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
            if self._hand_over(candidate, others):
                self._found.remove(candidate)

    def _hand_over(self, candidate: Candidate, others: list[Candidate]) -> bool:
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


def _has_wrong_answer(probe: Record) -> bool:
    """A crash or an exception speaks for itself, and tells no two faults apart."""
    statuses = {seen.answer.status for seen in probe.observations if seen.wrong.any()}
    return not statuses.isdisjoint({"result", "refused"})
