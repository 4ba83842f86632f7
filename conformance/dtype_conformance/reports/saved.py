"""Read the JSON that `check --json` wrote."""

import json
from pathlib import Path

import msgspec

from dtype_conformance.finding.finding import Finding, worst_first
from dtype_conformance.planning.patterns import Patterns, matches, selector
from dtype_conformance.reports.report import Report, summarize
from dtype_conformance.reports.run import REPORT_SCHEMA
from dtype_spec.errors import NoVerdictError

MAX_FILE_BYTES = 64 * 2**20


def read_report(path: Path) -> Report:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is over {MAX_FILE_BYTES // 2**20} MiB")
        raw = json.loads(path.read_bytes())
        if not isinstance(raw, dict) or raw.get("schema") != REPORT_SCHEMA:
            raise ValueError(f'this release reads only "schema": {REPORT_SCHEMA}')
        report = msgspec.convert(raw, Report)
        for result in report.results:
            if result.rule not in report.rules or (result.is_failure and not result.example):
                raise ValueError(f"{result.id} lacks its rule or its example")
        for finding in report.findings:
            if finding.rule not in report.rules or not finding.checks:
                raise ValueError(f"the finding {finding.title!r} lacks its rule or its checks")
        report.findings = report.findings or _findings_by_rule(report)
    except OSError as error:
        raise NoVerdictError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise NoVerdictError(f"{path} is not a report of `check --json`: {error}") from None
    return report


def _findings_by_rule(report: Report) -> list[Finding]:
    """Release 0.1.0 wrote no findings, so its failures are grouped as it showed them."""
    findings: dict[str, Finding] = {}
    for result in report.results:
        if result.is_failure and result.example:
            said = [d.text for d in report.diagnoses if result.id in d.checks]
            first = Finding(
                fault=None,
                title=f"It breaks the rule {result.rule}",
                severity="wrong",
                checks=[],
                rule=result.rule,
                subject=result.subject,
                example=result.example,
                description=" ".join(said),
            )
            finding = findings.setdefault(result.rule, first)
            finding.checks.append(result.id)
            finding.severity = "crash" if result.verdict == "crashed" else finding.severity
    return worst_first(findings.values())


def narrowed(report: Report, pattern: Patterns) -> Report:
    """The report with only the checks that `-k` selects, and with its counts made afresh."""
    is_selected = selector(pattern)
    results = [r for r in report.results if is_selected(r.id, r.rule, [r.op])]
    not_run = [check for check in report.not_run if matches(pattern, check)]
    kept = {result.id for result in results}
    findings = [finding for finding in report.findings if not kept.isdisjoint(finding.checks)]
    return msgspec.structs.replace(
        report, results=results, summary=summarize(results), not_run=not_run, findings=findings
    )
