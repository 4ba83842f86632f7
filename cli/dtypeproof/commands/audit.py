"""`dtypeproof audit`."""

from pathlib import Path

import click

from dtype_conformance.audit.auditing import audit_checkpoint
from dtype_conformance.audit.reading.checkpoint import open_checkpoint
from dtype_conformance.audit.report import AuditReport, print_audit
from dtype_conformance.targets.target import find_target
from dtype_spec.errors import NoVerdictError
from dtypeproof import options
from dtypeproof.auditing import loaded
from dtypeproof.files import json_text
from dtypeproof.output import progress_line, stdout, write_report
from dtypeproof.overwriting import command_files, require_separate

_BAR = 30
_MODEL_SUFFIXES = ".gguf", ".safetensors"


@click.command(
    epilog=f"FILE is a GGUF or safetensors file, a shard or a model's folder. {options.TARGET_HELP}"
)
@click.argument("path", metavar="FILE", type=click.Path(path_type=Path, readable=False))
@options.file("--source", "Compare each tensor with the model that it was made from.")
@click.option("--decoder", metavar="TARGET", help="Put the file's blocks to this decoder too.")
@click.option("--command", metavar="COMMAND", help="A decoder that speaks the protocol.")
@options.python
@options.timeout
@options.json
@options.file("--junit", "Write the report as JUnit XML.")
@options.html
@options.file("--markdown", "Write the findings as Markdown, for a CI summary or an issue.")
@click.option("-v", "--verbose", is_flag=True, help="List every tensor.")
def run(
    path: Path,
    source_path: Path | None,
    decoder: str | None,
    command: str | None,
    python: Path | None,
    timeout: float | None,
    verbose: bool,
    **report_paths: Path | None,
) -> int:
    has_decoder = decoder is not None or command is not None
    if not has_decoder and (python or timeout):
        raise NoVerdictError("--python and --timeout need --decoder")
    target = find_target(decoder, command, python, timeout) if has_decoder else None
    file = open_checkpoint(path)
    source = open_checkpoint(source_path, is_source=True) if source_path else None
    outputs = {f"--{name.removesuffix('_path')}": own for name, own in report_paths.items()}
    inputs = [*file.files, *(source.files if source else ()), decoder, python]
    require_separate(outputs, [*inputs, *command_files(command)])
    for option, output in outputs.items():
        if output and output.suffix.lower() in _MODEL_SUFFIXES:
            raise NoVerdictError(f"{option} takes a file to write, and {output} looks like a model")

    with loaded(target) as implementation, progress_line() as show:

        def progress(stage: str, done: int, total: int) -> None:
            share = done / max(total, 1)
            show(f"{stage} [{'#' * int(_BAR * share):-<{_BAR}}] {share:.0%}")

        report = audit_checkpoint(file, source, implementation, progress)
    print_audit(stdout, report, verbose)
    _write_reports(report, **report_paths)
    return 0 if report.ok else 1


def _write_reports(
    report: AuditReport,
    json_path: Path | None,
    junit_path: Path | None,
    html_path: Path | None,
    markdown_path: Path | None,
) -> None:
    if json_path:
        write_report(json_path, json_text(report))
    if junit_path or html_path or markdown_path:
        # A run that writes no such report need not wait for its imports.
        from dtype_conformance.audit import outputs

        writers = outputs.audit_junit, outputs.audit_page, outputs.audit_markdown
        for path, text_of in zip((junit_path, html_path, markdown_path), writers, strict=True):
            if path:
                write_report(path, text_of(report))
