"""Share a sweep's pieces among the workers of a Dask cluster."""

import sys
from collections.abc import Generator, Sequence
from importlib.metadata import version

from dtype_conformance.sweep.lane import Crash, Finding, Lane
from dtype_conformance.sweep.pool import cut
from dtype_conformance.sweep.question import Question
from dtype_conformance.sweep.subject import Subject
from dtype_conformance.sweep.tally import Span, Tally
from dtype_spec.errors import NoVerdictError

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60
# Each piece starts the implementation afresh, so they are longer than on one machine.
_LONGEST_PIECE = 1 << 28


def sweep_on_cluster(
    address: str, lane: Lane, question: Question, spans: Sequence[Span]
) -> Generator[Finding, None, None]:
    """The findings as they come. Dask gives a lost worker's pieces to the others."""
    try:
        import distributed
    except ModuleNotFoundError:
        raise NoVerdictError(
            f"--scheduler needs Dask. Run: {sys.executable} -m pip install distributed"
        ) from None
    lane.stop()
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise NoVerdictError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    expected = lane.greeting.library, _identity(lane.subject)
    errors: list[Exception] = []
    with client:
        try:
            client.wait_for_workers(1, WORKER_WAIT_SECONDS)
            pieces = cut(spans, sum(client.nthreads().values()), _LONGEST_PIECE)
            pending = {
                client.submit(_sweep_piece, lane.subject, *expected, question, piece, pure=False)
                for piece in pieces
            }
            while pending:
                try:
                    done, pending = distributed.wait(
                        pending, WORKER_WAIT_SECONDS, "FIRST_COMPLETED"
                    )
                except TimeoutError:
                    client.wait_for_workers(1, WORKER_WAIT_SECONDS)
                    continue
                for future in done:
                    lost = future.exception()
                    findings, trouble = ([], lost) if lost else future.result()
                    yield from findings
                    if trouble:
                        errors.append(trouble)
            # Only now: the other pieces may have held wrong answers.
            if errors:
                raise errors[0]
        except NoVerdictError:
            raise
        except Exception as error:  # Dask hands on whatever went wrong on a worker
            raise NoVerdictError(f"the cluster failed: {type(error).__name__}: {error}") from None


def _identity(subject: Subject) -> tuple[str, str]:
    return version("dtypeproof"), subject.digest()


def _sweep_piece(
    subject: Subject, library: str, identity: tuple[str, str], question: Question, piece: Span
) -> tuple[list[Finding], NoVerdictError | None]:
    """The findings, and what cut them short."""
    if _identity(subject) != identity:
        raise NoVerdictError(
            f"a Dask worker has another dtypeproof, or lacks this very {' '.join(subject.words)}"
        )
    lane = Lane(subject, library)
    findings: list[Finding] = []
    trouble = None
    with lane:
        try:
            for finding in lane.sweep(question, piece):
                findings.append(finding)
        except NoVerdictError as error:
            trouble = error
    tally = sum((finding for finding in findings if isinstance(finding, Tally)), Tally())
    return [tally, *(finding for finding in findings if isinstance(finding, Crash))], trouble
