"""From the verdicts on tensors to a report's findings, results and notes."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from dtype_conformance.audit.decoder import Decoding
from dtype_conformance.audit.judging.blocks import block_size
from dtype_conformance.audit.judging.causes import TITLES, Fault
from dtype_conformance.audit.judging.measuring import block_count
from dtype_conformance.audit.judging.verdicts import Verdict
from dtype_conformance.audit.reading.checkpoint import Checkpoint
from dtype_conformance.audit.reading.tensors import Tensor
from dtype_conformance.audit.report import AuditFinding, Status, TensorResult, percent
from dtype_conformance.display.words import plural, some
from dtype_conformance.finding.finding import Severity

_SEVERITIES: dict[str, Severity] = {
    "truncated": "rounding",
    "flushed": "rounding",
    "narrower": "rounding",
    "decoder-rounding": "rounding",
    "decoder-crash": "crash",
}


def findings_of(
    file: Checkpoint, verdicts: Sequence[Verdict], decoding: Decoding
) -> list[AuditFinding]:
    findings: dict[str, AuditFinding] = {}

    def add(cause: str, names: list[str], first: str, description: str) -> None:
        new = AuditFinding(
            fault=cause,
            title=TITLES[cause],
            severity=_SEVERITIES.get(cause, "wrong"),
            tensors=[],
            first=first,
            description=description,
        )
        findings.setdefault(cause, new).tensors.extend(names)

    for damage in file.damage:
        add(damage.cause, damage.tensors, "", damage.description)
    for verdict in verdicts:
        if fault := verdict.fault:
            seen = "; ".join(filter(None, [fault.how, _measured(verdict)]))
            add(fault.cause, [verdict.tensor.name], _place(verdict.tensor, fault), seen)
    for tensor, fault in decoding.faults.items():
        add(fault.cause, [tensor.name], _place(tensor, fault), fault.how)
    return sorted(findings.values(), key=lambda f: get_args(Severity).index(f.severity))


def _place(tensor: Tensor, fault: Fault) -> str:
    if fault.place is None:
        return ""
    row, column = fault.place
    size = block_size(tensor)
    index = row * math.ceil(tensor.columns / size) + column // size
    return f"{_unit(tensor)} {index} of {tensor.name}, at row {row} and column {column}"


def _unit(tensor: Tensor) -> str:
    return "block" if tensor.precision else "element"


def _measured(verdict: Verdict) -> str:
    if verdict.view is None:
        return ""
    tensor, parts = verdict.tensor, []
    if wrong := verdict.tally.counts["wrong"]:
        blocks = plural(block_count(tensor), _unit(tensor))
        parts.append(f"{wrong:,} of its {blocks} {'is' if wrong == 1 else 'are'} wrong")
    error, expected = _errors(verdict)
    # Scales that are far too large make the expected error so too.
    if error and expected and expected < 1 and tensor.precision:
        parts.append(f"its error is {percent(error)}, where {percent(expected)} is expected")
    return "; ".join(parts)


def _errors(verdict: Verdict) -> tuple[float | None, float | None]:
    tally = verdict.tally
    if verdict.view is None or not 0 < tally.energy < math.inf:
        return None, None
    error, expected = (math.sqrt(own / tally.energy) for own in (tally.error, tally.expected))
    return error if math.isfinite(error) else None, expected if math.isfinite(expected) else None


def results_of(
    file: Checkpoint, verdicts: Sequence[Verdict], decoding: Decoding, has_source: bool
) -> Iterator[TensorResult]:
    sources = Counter(_origin(verdict) for verdict in verdicts if verdict.holds_its_source)
    for verdict in verdicts:
        tensor, view = verdict.tensor, verdict.view
        status: Status = "not paired" if has_source and tensor.size and not view else "passed"
        notes = view.changes(tensor) if view else []
        if verdict.holds_its_source and sources[_origin(verdict)] > 1 and tensor.rows > 1:
            notes.append("tied, with one source")
        error, expected = _errors(verdict)
        yield TensorResult(
            name=tensor.name,
            dtype=tensor.dtype,
            shape=list(tensor.shape),
            status="failed" if verdict.fault or tensor in decoding.faults else status,
            sources=view.names if view else [],
            cast=verdict.cast,
            error=error,
            expected=expected,
            wrong_blocks=verdict.tally.counts["wrong"] if view else 0,
            notes=[*notes, verdict.remark] if verdict.remark else notes,
        )
    for name, (entry, reason) in file.undecoded.items():
        yield TensorResult(
            name=name,
            dtype=entry.dtype or f"type {entry.type_id}",
            shape=list(entry.shape),
            status="not decoded",
            notes=[f"not decoded ({reason})"],
        )
    for name in dict.fromkeys(name for damage in file.damage for name in damage.tensors):
        yield TensorResult(name=name, dtype="damaged", shape=[], status="failed")


def _origin(verdict: Verdict) -> object:
    view = verdict.view
    assert view is not None
    first_row = view.first_row if view.row_order is None else int(view.row_order.min())
    return *view.names, first_row, view.first_column


def notes_of(
    results: Sequence[TensorResult], source: Checkpoint | None, decoding: Decoding
) -> Iterator[str]:
    groups: dict[str, list[str]] = defaultdict(list)
    for result in results:
        is_bare = result.status == "not paired" and not result.notes
        for note in ["not paired with any of the source"] if is_bare else result.notes:
            groups[note].append(result.name)
    for tensor, reason in decoding.declined.items():
        groups[f"not checked through the decoder ({reason})"].append(tensor.name)
    if source:
        used = {name for result in results for name in result.sources}
        unused = [n for n, tensor in source.tensors.items() if tensor.size and n not in used]
        groups["in the source, and paired with nothing"] = [*unused, *source.undecoded]
    yield from _grouped(groups)
    if decoding.whole:
        yield f"the decoder reads every block of {plural(len(decoding.whole), 'tensor')} rightly"
    if source is None:
        yield "the weights were not compared with anything: give --source for that"


def _grouped(groups: Mapping[str, list[str]]) -> Iterator[str]:
    for note, names in groups.items():
        if names:
            verb = "is" if len(names) == 1 else "are"
            yield f"{plural(len(names), 'tensor')} {verb} {note}: {some(names, 2)}"
