"""Share a sweep's pieces among the workers of a Dask cluster."""

import sys
from collections.abc import Generator, Sequence

from dtype_conformance import VERSION
from dtype_conformance.sweep.loaded import target_digest
from dtype_conformance.sweep.pool import cut
from dtype_conformance.sweep.process import Crash, SweepProcess, Update
from dtype_conformance.sweep.question import Question
from dtype_conformance.sweep.tally import Span, Tally
from dtype_conformance.targets.target import Target
from dtype_spec.defined import define
from dtype_spec.errors import NoVerdictError

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60
# Each piece starts the implementation afresh, so they are longer than on one machine.
_LONGEST_PIECE = 1 << 28


def sweep_on_cluster(
    address: str, process: SweepProcess, question: Question, spans: Sequence[Span]
) -> Generator[Update, None, None]:
    """The tallies and crashes as they come. Dask gives a lost worker's pieces to the others."""
    try:
        import distributed
    except ModuleNotFoundError:
        raise NoVerdictError(
            f"--scheduler needs Dask. Run: {sys.executable} -m pip install distributed"
        ) from None
    process.stop()
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise NoVerdictError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    expected = process.greeting.library, _identity(process.target)
    errors: list[Exception] = []
    with client:
        try:
            client.wait_for_workers(1, WORKER_WAIT_SECONDS)
            pieces = cut(spans, sum(client.nthreads().values()), _LONGEST_PIECE)
            pending = {
                client.submit(_sweep_piece, process.target, *expected, question, piece, pure=False)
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
                    if lost := future.exception():
                        errors.append(lost)
                        continue
                    updates, trouble = future.result()
                    yield from updates
                    if trouble:
                        errors.append(trouble)
            # Only now: the other pieces may have held wrong answers.
            if errors:
                raise errors[0]
        except NoVerdictError:
            raise
        except Exception as error:  # Dask hands on whatever went wrong on a worker
            raise NoVerdictError(f"the cluster failed: {type(error).__name__}: {error}") from None


def _identity(target: Target) -> tuple[str, str]:
    return VERSION, target_digest(target)


def _sweep_piece(
    target: Target, library: str, identity: tuple[str, str], question: Question, piece: Span
) -> tuple[list[Update], NoVerdictError | None]:
    """The tallies and crashes, and what cut them short."""
    if _identity(target) != identity:
        raise NoVerdictError(
            f"a Dask worker has another dtypeproof, or lacks this very {' '.join(target.words)}"
        )
    define(question.defined)
    updates: list[Update] = []
    trouble = None
    with SweepProcess(target, library) as process:
        try:
            for update in process.sweep(question, piece):
                updates.append(update)
        except NoVerdictError as error:
            trouble = error
    tally = sum((update for update in updates if isinstance(update, Tally)), Tally())
    return [tally, *(update for update in updates if isinstance(update, Crash))], trouble
