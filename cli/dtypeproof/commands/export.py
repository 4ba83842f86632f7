"""`dtypeproof export`."""

from pathlib import Path
from typing import Annotated

import typer

from dtype_conformance.checks import require_matches, select_checks
from dtype_conformance.export.as_c import as_c
from dtype_conformance.export.as_json import as_json, schema
from dtype_conformance.reports.text import line, plural
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import find_profile, load_spec
from dtypeproof import options
from dtypeproof.files import json_text
from dtypeproof.output import stdout, write_report
from dtypeproof.overwriting import require_separate
from dtypeproof.spellings import respelled


def run(
    profile_name: Annotated[
        str, typer.Option("--profile", metavar="NAME", help="The standard to follow.")
    ] = "standard",
    pattern: options.PatternOption = None,
    spec_paths: options.SpecOption = None,
    grids: Annotated[
        bool, typer.Option("--grids", help="Add the grids to the cases. They are large: use -k.")
    ] = False,
    json_path: Annotated[
        Path | None, typer.Option("--json", metavar="FILE", help="Write the vectors as JSON.")
    ] = None,
    schema_path: Annotated[
        Path | None, typer.Option("--schema", metavar="FILE", help="Write their JSON Schema.")
    ] = None,
    c_path: Annotated[
        Path | None, typer.Option("--c", metavar="FILE", help="Write a self-test in C.")
    ] = None,
) -> None:
    """Write a profile's vectors as JSON, or as a self-test for firmware."""
    outputs = {"--json": json_path, "--schema": schema_path, "--c": c_path}
    if not any(outputs.values()):
        raise NoVerdictError("say what to write: --json FILE, --schema FILE or --c FILE")
    spec = load_spec(spec_paths or ())
    require_separate(outputs, spec.files.values())
    pattern = respelled(pattern, [*spec.rules, *spec.cases, *spec.grid_points])
    profile = find_profile(spec, profile_name)
    selected = select_checks(spec, profile, pattern)
    require_matches(spec, profile, selected, pattern)
    judged = [check for check in selected if check.rule_id not in profile.open_rules]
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
        line(stdout, f"Wrote {json_path}: {plural(len(checks), 'check')}.")
    if schema_path and write_report(schema_path, json_text(schema())):
        line(stdout, f"Wrote {schema_path}.")
    if c_path and self_test and write_report(c_path, self_test.source):
        line(
            stdout,
            f"Wrote {c_path}: {plural(self_test.checks, 'check')}, {self_test.table_bytes:,} bytes "
            f"of vectors in flash, {self_test.buffer_bytes:,} bytes of buffers in RAM.",
        )
        if beyond := len(checks) - self_test.checks:
            line(stdout, f"It leaves out {plural(beyond, 'check')} that the header cannot express.")
    if len(judged) > len(checks) and (json_path or c_path):
        line(stdout, f"--grids would add {plural(len(judged) - len(checks), 'check')}.")
