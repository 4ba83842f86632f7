"""A mutation report in the mutation-testing-report-schema, which Stryker's viewer reads."""

from itertools import takewhile
from typing import Any

from dtype_conformance import VERSION
from dtype_mutations.catalogue import REFERENCE, Mutant, patched_sources
from dtype_mutations.report import MutationReport, area
from dtype_spec.model import Spec


def stryker_report(report: MutationReport, mutants: dict[str, Mutant], spec: Spec) -> object:
    files: dict[str, Any] = {}
    for result in report.mutants:
        # The schema gives a mutant one place, so a patch to several files shows in the first.
        (file, patched), *others = patched_sources(result.id, mutants[result.id]).items()
        source = (REFERENCE / file).read_text("utf-8")
        entry = {"language": "python", "source": source, "mutants": []}
        files.setdefault(f"{REFERENCE.name}/{file}", entry)["mutants"].append(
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
        tests.setdefault(spec.files["case", case].name, {"tests": []})["tests"].append(test)
    return {
        "schemaVersion": "2",
        "thresholds": {"high": 100, "low": 100},
        "framework": {"name": "dtypeproof", "version": VERSION},
        "files": files,
        "testFiles": tests,
    }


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
