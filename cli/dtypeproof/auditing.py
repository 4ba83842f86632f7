"""`dtypeproof.audit`, and what it shares with the command."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dtype_conformance.audit.auditing import audit_checkpoint
from dtype_conformance.audit.reading.checkpoint import open_checkpoint
from dtype_conformance.audit.report import AuditFinding, AuditReport
from dtype_conformance.targets.implementation import Implementation, InProcess
from dtype_conformance.targets.process import Process
from dtype_conformance.targets.target import Target, find_target
from dtype_spec.errors import NoVerdictError

__all__ = ["AuditFinding", "AuditReport", "audit"]

PathName = str | os.PathLike[str]


def audit(
    file: PathName,
    source: PathName | None = None,
    decoder: object = None,
    *,
    python: PathName | None = None,
    timeout: float | None = None,
) -> AuditReport:
    """Audit a checkpoint, as `dtypeproof audit` does with the options of these names.

    `decoder` is any target that `check` takes. Raises `NoVerdictError` if a path holds no model, if
    the source is unrelated, or if nothing could be checked.
    """
    if os.name != "posix":
        raise NoVerdictError("dtypeproof needs Linux or macOS, so on Windows run it in WSL")
    if isinstance(decoder, str | os.PathLike):
        decoder = find_target(os.fspath(decoder), None, Path(python) if python else None, timeout)
    elif python is not None or timeout is not None:
        raise NoVerdictError("`python` and `timeout` need a decoder that is a name or a path")
    own = open_checkpoint(Path(file))
    theirs = None if source is None else open_checkpoint(Path(source), is_source=True)
    with loaded(decoder) as implementation:
        return audit_checkpoint(own, theirs, implementation)


@contextmanager
def loaded(decoder: Target | object) -> Iterator[Implementation | None]:
    if decoder is None:
        yield None
        return
    with Process(decoder) if isinstance(decoder, Target) else InProcess(decoder) as implementation:
        _ = implementation.greeting  # one that does not load is refused before any work
        yield implementation
