"""`dtypeproof export`."""

from collections.abc import Sequence
from pathlib import Path

import click

from dtype_conformance.export.as_c import as_c
from dtype_conformance.export.as_json import as_json, schema
from dtype_conformance.planning.checks import require_matches, select_checks
from dtype_conformance.words import plural
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import find_profile, load_spec
from dtypeproof import options
from dtypeproof.files import json_text
from dtypeproof.output import stdout, write_report
from dtypeproof.overwriting import require_separate
from dtypeproof.spellings import respelled


@click.command()
@click.option(
    "--profile", "profile_name", metavar="NAME", default="standard", help="The standard to follow."
)
@options.pattern
@options.spec
@click.option("--grids", is_flag=True, help="Add the grids to the cases. They are large: use -k.")
@options.file("--json", "Write the vectors as JSON.")
@options.file("--schema", "Write their JSON Schema.")
@options.file("--c", "Write a self-test in C.")
def run(
    profile_name: str,
    pattern: Sequence[str],
    spec_paths: Sequence[Path],
    grids: bool,
    json_path: Path | None,
    schema_path: Path | None,
    c_path: Path | None,
) -> None:
    outputs = {"--json": json_path, "--schema": schema_path, "--c": c_path}
    if not any(outputs.values()):
        raise NoVerdictError("say what to write: --json FILE, --schema FILE or --c FILE")
    spec = load_spec(spec_paths)
    require_separate(outputs, spec.files.values())
    pattern = respelled(pattern, spec)
    profile = find_profile(spec, profile_name)
    selected = select_checks(spec, profile, pattern)
    require_matches(spec, profile, selected, {"-k": pattern})
    # A condition has no fixed answer to write down.
    judged = [c for c in selected if profile.judges(c.rule_id) and not c.condition]
    checks = [check for check in judged if grids or not check.is_grid]
    if not judged:
        raise NoVerdictError(f"profile {profile.name} has no judged check among those selected")
    if not checks:
        raise NoVerdictError("only grids are selected: add --grids")

    # Everything is made before anything is written, so that an error leaves the files as they were.
    export = as_json(checks, profile) if json_path else None
    self_test = as_c(checks, profile) if c_path else None
    if self_test and not self_test.checks:
        raise NoVerdictError("dtypeproof.h can express none of these checks")
    if json_path and write_report(json_path, json_text(export)):
        stdout.line(f"Wrote {json_path}: {plural(len(checks), 'check')}.")
    if schema_path and write_report(schema_path, json_text(schema())):
        stdout.line(f"Wrote {schema_path}.")
    if c_path and self_test and write_report(c_path, self_test.source):
        stdout.line(
            f"Wrote {c_path}: {plural(self_test.checks, 'check')}, {self_test.table_bytes:,} bytes "
            f"of vectors in flash, {self_test.buffer_bytes:,} bytes of buffers in RAM.",
        )
        if beyond := len(checks) - self_test.checks:
            stdout.line(f"It leaves out {plural(beyond, 'check')} that the header cannot express.")
    if len(judged) > len(checks) and (json_path or c_path):
        stdout.line(f"--grids would add {plural(len(judged) - len(checks), 'check')}.")
