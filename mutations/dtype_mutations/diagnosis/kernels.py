"""Name a kernel fault that gives the implementation's very answers.

Faults of different sizes agree on many calls. At 129 elements, the tail after the last whole 4 is
the tail after the last whole 128. So those that fit a failure are also set beside the answers to a
ragged check, and one is named only if all that remain are of one family and size.
"""

from collections.abc import Sequence

from dtype_conformance.expectation import Observation
from dtype_conformance.planning.checks import grid_check
from dtype_conformance.session import Session
from dtype_mutations.diagnosis.record import Inputs, Record
from dtype_mutations.kernel.faults import KernelFault, faults_of
from dtype_mutations.kernel.planting import FaultyAnswers
from dtype_spec.operations import OPERATIONS


def name_kernel_faults(failures: Inputs, session: Session) -> dict[KernelFault, Inputs]:
    """Each fault that is singled out, with the failures that it gives in full."""
    named: dict[KernelFault, Inputs] = {}
    rest = dict(failures)
    tried = set()
    for record in failures:
        op, shape = record.signature.op, record.check.shape
        if not shape or record not in rest or (op, shape) in tried:
            continue
        tried.add((op, shape))
        if fault := _singled_out(record, session):
            of_the_op = [other for other in rest if other.signature.op == op]
            given = [other for other in of_the_op if _fitting([fault], other.observations)]
            if len(given) == len(of_the_op) or not record.signature.gives_bools:
                named[fault] = {other: rest.pop(other) for other in given}
    return named


def _singled_out(record: Record, session: Session) -> KernelFault | None:
    faults = _fitting(list(faults_of(OPERATIONS[record.signature.op])), record.observations)
    if faults and not session.asker.why_given_up(record.check.ops):
        # What is kept of a failure is mostly zeros, which many faults fit.
        whole = _ragged_answers(record, session) or session.observe(record.check)[0]
        faults = _fitting(faults, [*whole, *record.observations])
    if len({fault.family for fault in faults}) != 1:
        return None
    # A fault in an argument can look like one in the result, which is what was seen.
    return max(faults, key=lambda fault: "/out-" in fault.id)


def _fitting(faults: list[KernelFault], seen: Sequence[Observation]) -> list[KernelFault]:
    faulty = FaultyAnswers([one.step for one in seen])

    def fits(fault: KernelFault) -> bool:
        answers = faulty.with_fault(fault)
        return answers is not None and all(
            not one.expectation.differences(one.answer, answer).any()
            for one, answer in zip(seen, answers, strict=True)
        )

    return list(filter(fits, faults))


def _ragged_answers(record: Record, session: Session) -> list[Observation]:
    """The whole answers to the first ragged check that the implementation takes in these dtypes."""
    op, dtypes, _ = record.signature
    for point_id, point in session.spec.grid_points.items():
        is_alike = point.grid.op == op and OPERATIONS[op].dtypes(point.args) == dtypes
        if point.shape != "ragged" or not is_alike:
            continue
        check = grid_check(session.spec, session.profile, point_id)
        if check and (seen := session.observe(check)[0]):
            return seen
    return []
