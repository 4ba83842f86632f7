"""The implementation that is swept, in a form that another machine can start it from."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from dtype_conformance.targets import Target, locate, worker_command


class Subject(NamedTuple):
    name: str
    kind: str  # "command", or a kind that `load_adapter` takes
    words: tuple[str, ...]  # the command, or the adapter's source alone
    python: Path | None = None
    timeout: float | None = None

    def target(self) -> Target:
        if self.kind == "command":
            return Target(self.name, self.words)
        module = "dtype_conformance.sweep.worker"
        return Target(self.name, worker_command(module, self.kind, *self.words, python=self.python))

    def digest(self) -> str:
        """Of the files that it names, so that a report from before an edit is not taken for it."""
        words = () if self.kind == "builtin" else self.words
        files = [Path(word) for word in words if os.path.isfile(word)]  # noqa: PTH113
        digest = hashlib.sha256()
        for path in files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16] if files else ""


def find_subject(
    target: Target, is_command: bool, python: Path | None, timeout: float | None
) -> Subject:
    if is_command:
        return Subject(target.name, "command", target.command, None, timeout)
    kind, source = locate(target.name)
    source = source if kind == "builtin" else str(Path(source).absolute())
    return Subject(target.name, kind, (source,), python, timeout)
