"""A mutation report in the mutation-testing-report-schema, which Stryker's viewer reads."""

from itertools import takewhile
from pathlib import Path
from typing import Any

from dtype_conformance import VERSION
from dtype_mutations.catalogue import REFERENCE, Mutant, patched_sources, read_source
from dtype_mutations.report import MutantResult, MutationReport, area
from dtype_spec.model import Spec


def stryker_report(
    report: MutationReport, mutants: dict[str, Mutant], spec: Spec, root: Path = REFERENCE
) -> object:
    files: dict[str, Any] = {}
    for result in report.mutants:
        if result.id not in mutants:  # a kernel fault has no place in a source file
            continue
        # The schema gives a mutant one place, so a patch to several files shows in the first.
        (file, patched), *others = _sources(result, mutants[result.id], root).items()
        source, suffix = read_source(root / file), Path(file).suffix.lower()
        language = "python" if suffix == ".py" else suffix.removeprefix(".")
        entry = {"language": language, "source": source, "mutants": []}
        files.setdefault(f"{root.name}/{file}", entry)["mutants"].append(
            {
                "id": result.id,
                "mutatorName": area(result.id),
                "description": result.fault + "".join(f"; also in {name}" for name, _ in others),
                # Its own statuses for a hang and a crash would raise the score.
                "status": "Killed" if result.status == "killed" else "Survived",
                "statusReason": result.detail,
                "killedBy": result.killed_by,
                **_change(source, patched),
            }
        )
    tests: dict[str, Any] = {}
    for case in dict.fromkeys([*report.cases, *(c for m in report.mutants for c in m.killed_by)]):
        test = {"id": case, "name": case}
        file = spec.files.get(("case", case), Path("tests")).name
        tests.setdefault(file, {"tests": []})["tests"].append(test)
    return {
        "schemaVersion": "2",
        "thresholds": {"high": 100, "low": 100},
        "framework": {"name": "dtypeproof", "version": VERSION},
        "files": files,
        "testFiles": tests,
    }


def _sources(result: MutantResult, mutant: Mutant, root: Path) -> dict[str, str]:
    if result.status == "not-applied":
        return {mutant.patch[0].file: read_source(root / mutant.patch[0].file)}
    return patched_sources(result.id, mutant, root)


def _change(source: str, patched: str) -> dict[str, object]:
    """The run of whole lines that differs, and what takes its place."""
    old, new = source.splitlines(keepends=True), patched.splitlines(keepends=True)
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    start, end = ({"line": line + 1, "column": 1} for line in (head, len(old) - tail))
    replacement = "".join(new[head : len(new) - tail])
    return {"location": {"start": start, "end": end}, "replacement": replacement}


def _alike(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))
