"""The whole path of an audit: read, pair, judge, ask the decoder, and report."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import get_args

import numpy as np

from dtype_conformance.audit.comparison import Comparison, Done
from dtype_conformance.audit.decoder import Decoding, ask_decoder
from dtype_conformance.audit.findings import findings_of, notes_of, results_of
from dtype_conformance.audit.judging.verdicts import Verdict, judge_alone
from dtype_conformance.audit.reading.checkpoint import Checkpoint
from dtype_conformance.audit.reading.tensors import Tensor
from dtype_conformance.audit.report import AuditReport, Status
from dtype_conformance.reports.report import environment
from dtype_conformance.sweep.pool import core_count
from dtype_conformance.targets.implementation import Implementation
from dtype_conformance.targets.worker import keep_freed_memory
from dtype_reference.files import FileError
from dtype_spec.errors import NoVerdictError

# Told the stage, the weights that it has done and all that it has to do, from any thread.
Progress = Callable[[str, int, int], None]
# Each thread holds a piece, so this bounds the memory on a machine with many cores.
_MOST_THREADS = 16
_TENSORS_AT_ONCE = 4


@np.errstate(all="ignore")
def audit_checkpoint(
    file: Checkpoint,
    source: Checkpoint | None,
    decoder: Implementation | None,
    progress: Progress = lambda *_: None,
) -> AuditReport:
    if source and source.damage:
        raise NoVerdictError(f"the source {source.path} is damaged: {source.damage[0].description}")
    keep_freed_memory()
    tensors = list(file.tensors.values())
    quantised = [tensor for tensor in tensors if tensor.precision and tensor.size]
    decoding = Decoding()
    try:
        if decoder:
            decoding = ask_decoder(decoder, quantised, _counter("decoder", quantised, progress))
        verdicts = _verdicts(file, source, _counter("weights", tensors, progress))
    except (OSError, FileError) as error:
        raise NoVerdictError(f"a file could not be read to its end: {error}") from None

    findings = findings_of(file, verdicts, decoding)
    results = list(results_of(file, verdicts, decoding, has_source=source is not None))
    if not findings and not verdicts:
        _, reason = next(iter(file.undecoded.values()))
        raise NoVerdictError(f"no tensor of {file.path} could be decoded. Of the first, {reason}")
    paired = {verdict.tensor for verdict in verdicts if verdict.view}
    if not findings and source and quantised and paired.isdisjoint(quantised):
        first = quantised[0]
        raise NoVerdictError(
            f"no quantised tensor of {file.path} could be paired with one of {source.path}. "
            f"The first, {first.name}, was read as {first.dtype} {list(first.shape)}"
        )
    if not findings and decoder and not decoding.whole:
        reason = next(iter(decoding.declined.values()), "the file has no quantised tensor")
        raise NoVerdictError(f"{decoder.name} decoded nothing of {file.path}: {reason}")
    counts = Counter(result.status for result in results)
    return AuditReport(
        file=str(file.path),
        source=str(source.path) if source else None,
        decoder=decoder.name if decoder else None,
        environment=environment(),
        summary={status: counts[status] for status in get_args(Status)},
        findings=findings,
        notes=list(notes_of(results, source if verdicts else None, decoding)) if results else [],
        tensors=results,
    )


def _verdicts(file: Checkpoint, source: Checkpoint | None, done: Done) -> list[Verdict]:
    tensors = list(file.tensors.values())
    threads = min(core_count(), _MOST_THREADS)
    # A tensor's thread mostly waits for its pieces, which are worked on by the other pool.
    with _pool(min(threads, _TENSORS_AT_ONCE)) as by_tensor, _pool(threads) as by_piece:

        def alone(tensor: Tensor) -> Verdict:
            verdict = judge_alone(tensor, by_piece)
            done(tensor)
            return verdict

        if source is None or not tensors:
            return list(by_tensor.map(alone, tensors))
        comparison = Comparison(source.tensors, by_tensor, by_piece, done)
        verdicts = comparison.verdicts(tensors)
    if not comparison.is_related and not file.damage:
        raise NoVerdictError(
            f"{source.path} does not look like the source of {file.path}: "
            "none of the weights that could be decoded match"
        )
    return verdicts


@contextmanager
def _pool(threads: int) -> Iterator[Executor]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the rest


def _counter(stage: str, tensors: list[Tensor], progress: Progress) -> Done:
    total = sum(tensor.size for tensor in tensors)
    seen: set[Tensor] = set()
    count = 0
    lock = threading.Lock()

    def done(tensor: Tensor) -> None:
        nonlocal count
        with lock:
            count += 0 if tensor in seen else tensor.size
            seen.add(tensor)
            progress(stage, count, total)

    return done
