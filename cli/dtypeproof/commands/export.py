"""`dtypeproof export`."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

from dtype_conformance.display.words import plural
from dtype_conformance.export.as_c import as_c
from dtype_conformance.export.as_files import as_files, have_files
from dtype_conformance.export.as_json import as_json, schema
from dtype_conformance.judging.baseline import read_baseline
from dtype_conformance.planning.checks import Check, require_matches, select_checks
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import find_profile, load_spec
from dtype_spec.profiles import Profile
from dtypeproof import options
from dtypeproof.files import json_text
from dtypeproof.output import stdout, write_report
from dtypeproof.overwriting import require_separate
from dtypeproof.spellings import respelled


@click.command()
@click.option(
    "--profile",
    "profile_name",
    metavar="NAME",
    help="The standard to follow. [default: the baseline's, or standard]",
)
@options.pattern
@options.spec
@click.option("--grids", is_flag=True, help="Add the grids to the cases. They are large: use -k.")
@options.file("--baseline", "Let the self-test accept the failures that this file lists.")
@options.file("--json", "Write the vectors as JSON.")
@options.file("--schema", "Write their JSON Schema.")
@options.file("--c", "Write a self-test in C.")
@options.file("--files", "Write the files for loaders into a new folder.", metavar="DIR")
def run(
    profile_name: str | None,
    pattern: Sequence[str],
    spec_paths: Sequence[Path],
    grids: bool,
    baseline_path: Path | None,
    json_path: Path | None,
    schema_path: Path | None,
    c_path: Path | None,
    files_path: Path | None,
) -> None:
    outputs = {"--json": json_path, "--schema": schema_path, "--c": c_path}
    if not any(outputs.values()) and not files_path:
        raise NoVerdictError(
            "say what to write: --json FILE, --schema FILE, --c FILE or --files DIR"
        )
    if files_path and files_path.exists():
        raise NoVerdictError(f"--files {files_path} exists: name a new folder, or delete it first")
    if baseline_path and not c_path:
        raise NoVerdictError("--baseline is for the self-test: add --c FILE")
    spec = load_spec(spec_paths)
    require_separate(outputs, [baseline_path, *spec.files.values()])
    baseline = read_baseline(baseline_path) if baseline_path else None
    pattern = respelled(pattern, spec)
    usual_profile = baseline.profile if baseline else "standard"
    profile = find_profile(spec, usual_profile if profile_name is None else profile_name)
    if baseline:
        baseline.require_profile(profile.name)
    selected = select_checks(spec, profile, pattern)
    require_matches(spec, profile, selected, {"-k": pattern})
    # A condition has no fixed answer to write down.
    judged = [c for c in selected if profile.judges(c.rule_id) and not c.condition]
    # One check in a kernel's shape can take megabytes, so it must be asked for by that shape.
    judged = [c for c in judged if not c.shape or any(c.shape in p.lower() for p in pattern)]
    checks = [check for check in judged if grids or not check.is_grid]
    if not judged:
        raise NoVerdictError(f"profile {profile.name} has no judged check among those selected")
    if not checks:
        raise NoVerdictError("only grids are selected: add --grids")

    # Everything is made before anything is written, so that an error leaves the files as they were.
    export = as_json(checks, profile) if json_path else None
    # On a board, a known crash would end the whole self-test.
    crashes = {id_ for id_, k in baseline.known.items() if k.is_crash} if baseline else set()
    runnable = [check for check in checks if check.id not in crashes]
    self_test = as_c(runnable, profile, baseline) if c_path else None
    if self_test and not self_test.checks:
        raise NoVerdictError("dtypeproof.h can express none of these checks")
    if files_path:
        _write_files(files_path, have_files(checks), profile)
    if json_path and write_report(json_path, json_text(export)):
        stdout.line(f"Wrote {json_path}: {plural(len(checks), 'check')}.")
    if schema_path and write_report(schema_path, json_text(schema())):
        stdout.line(f"Wrote {schema_path}.")
    if c_path and self_test and write_report(c_path, self_test.source):
        stdout.line(
            f"Wrote {c_path}: {plural(self_test.checks, 'check')}, {self_test.table_bytes:,} bytes "
            f"of vectors in flash, {self_test.buffer_bytes:,} bytes of buffers in RAM.",
        )
        if skipped := len(checks) - len(runnable):
            stdout.line(
                f"It leaves out {plural(skipped, 'check')} that the baseline has as crashing."
            )
        if beyond := len(runnable) - self_test.checks:
            stdout.line(f"It leaves out {plural(beyond, 'check')} that the header cannot express.")
    if files_path and not (json_path or c_path):
        judged, checks = have_files(judged), have_files(checks)
    if len(judged) > len(checks) and (json_path or c_path or files_path):
        stdout.line(f"--grids would add {plural(len(judged) - len(checks), 'check')}.")


def _write_files(folder: Path, checks: list[Check], profile: Profile) -> None:
    """The folder appears whole, or not at all."""
    if not checks:
        raise NoVerdictError("none of these checks has a file to load")
    try:
        with tempfile.TemporaryDirectory(dir=folder.absolute().parent) as temporary:
            draft = Path(temporary, "files")
            draft.mkdir()
            export = as_files(checks, profile, draft)
            (draft / "vectors.json").write_text(json_text(export), "utf-8")
            draft.rename(folder)
    except OSError as error:
        raise NoVerdictError(f"cannot write {folder}: {error.strerror}") from None
    stdout.line(f"Wrote {folder}: the files of {plural(len(checks), 'check')}, and vectors.json.")
