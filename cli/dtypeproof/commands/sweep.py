"""`dtypeproof sweep`."""

import re
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from dtype_conformance.reports.text import line
from dtype_conformance.sweep.cluster import sweep_on_cluster
from dtype_conformance.sweep.diagnosis import diagnose_range
from dtype_conformance.sweep.lane import Lane
from dtype_conformance.sweep.loaded import LibraryChangedError
from dtype_conformance.sweep.pool import lane_count, started_lanes, sweep_here
from dtype_conformance.sweep.report import SweepReport, merge
from dtype_conformance.sweep.run import Sweep, Workforce
from dtype_conformance.sweep.steps import input_count
from dtype_conformance.sweep.subject import find_subject
from dtype_conformance.sweep.tally import size
from dtype_conformance.sweep.terminal import print_sweep, progress
from dtype_mutations.diagnosis import explain_answers
from dtype_spec.errors import NoVerdictError, unknown
from dtype_spec.loader import load_spec
from dtype_spec.operations.casts import CONVENTIONS
from dtypeproof import options
from dtypeproof.files import is_stream, json_text, write_text
from dtypeproof.output import stderr, stdout, write_report
from dtypeproof.overwriting import command_files, require_separate

_CHECKPOINT_SECONDS = 2
_MOST_SHARDS = 1024
_MOST_JOBS = 1024
_CODE_UNKNOWN = "what the target loads is not known, so a change to its library would go unnoticed"


def _text(flag: str, metavar: str, help: str) -> object:
    return typer.Option(flag, metavar=metavar, help=help)


def _choice(name: str) -> object:
    choices = next(option.choices for option in CONVENTIONS if option.name == name)
    return _text(f"--{name}", "MODE", f"Ask the cast for one of: {', '.join(choices)}.")


def run(
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TARGET",
            help="A built-in adapter's name, a .py file or a shared library. "
            "With --merge, the shards' reports.",
        ),
    ] = None,
    source: Annotated[str | None, _text("--from", "DTYPE", "The source: up to 32 bits.")] = None,
    to: Annotated[str | None, _text("--to", "DTYPE", "The dtype to cast to.")] = None,
    rounding: Annotated[str | None, _choice("rounding")] = None,
    overflow: Annotated[str | None, _choice("overflow")] = None,
    subnormals: Annotated[str | None, _choice("subnormals")] = None,
    command: options.CommandOption = None,
    profile: options.ProfileOption = None,
    spec_paths: options.SpecOption = None,
    python: options.PythonOption = None,
    timeout: options.TimeoutOption = None,
    jobs: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=_MOST_JOBS, help="Workers. [default: one a core]"),
    ] = None,
    shard: Annotated[str | None, _text("--shard", "I/N", "Only part I of N, from 1/N.")] = None,
    scheduler: Annotated[str | None, _text("--scheduler", "ADDRESS", "Run on Dask.")] = None,
    json_path: options.JsonOption = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the --json file, if it is there.")
    ] = False,
    merging: Annotated[
        bool, typer.Option("--merge", help="Join the shards' reports into one verdict.")
    ] = False,
) -> None:
    """Check every input of one cast."""
    spec = load_spec(spec_paths or ())
    inputs = [*(targets or ()), python, *command_files(command), *spec.files.values()]
    require_separate({"--json": json_path}, inputs, has_target=bool(targets or command))
    modes = {"rounding": rounding, "overflow": overflow, "subnormals": subnormals}
    if merging:
        others = source, to, command, profile, spec_paths, python, timeout, jobs, shard, scheduler
        if not targets or resume or any((*others, *modes.values())):
            raise NoVerdictError("--merge takes the shards' reports, and no option but --json")
        merged = merge([Path(target) for target in targets])
        if not merged.loaded:
            _note(_CODE_UNKNOWN)
        _conclude(merged, json_path)
    if source is None or to is None:
        raise NoVerdictError("say which cast to sweep, as in: --from float32 --to bfloat16")
    if targets and len(targets) > 1:
        raise NoVerdictError("give one TARGET, or --merge to join reports")
    if resume and json_path is None:
        raise NoVerdictError("--resume needs --json FILE, the report to go on from")
    if jobs and scheduler:
        raise NoVerdictError("--scheduler uses every worker of the cluster: leave out --jobs")
    cast = options.dtype_name(source), options.dtype_name(to)
    asked, part = _asked(modes), _shard(shard or "1/1")
    target = options.chosen_target(targets[0] if targets else None, command, python)
    subject = find_subject(target, command is not None, python, timeout)
    count = lane_count(input_count(cast[0]) // part[1], 1 if scheduler else jobs)

    with started_lanes(subject, count) as lanes:
        workforce: Workforce = partial(sweep_here, lanes)
        if scheduler:
            workforce = partial(sweep_on_cluster, scheduler, lanes[0])
        sweep = Sweep(lanes[0], spec, profile, cast, asked, part)
        if resume and json_path and json_path.exists():
            _note(sweep.resume(json_path))
            if sweep.tally.covered and not sweep.tally.loaded:
                _note(_CODE_UNKNOWN)
        diagnoses: list[str] = []
        cause = None
        try:
            _run(sweep, workforce, json_path)
            diagnoses = _diagnose(sweep, Lane(subject))
        except (KeyboardInterrupt, NoVerdictError) as error:
            if resume and isinstance(error, LibraryChangedError):
                raise  # what the report holds against the old library is no evidence
            cause = str(error) or "interrupted"
    _conclude(sweep.report(diagnoses), json_path, cause)


def _asked(modes: dict[str, str | None]) -> dict[str, str]:
    asked = {name: mode.lower() for name, mode in modes.items() if mode is not None}
    for option in CONVENTIONS:
        if asked.get(option.name, option.default) not in option.choices:
            raise NoVerdictError(unknown(f"--{option.name}", asked[option.name], option.choices))
    return asked


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= _MOST_SHARDS:
        raise NoVerdictError(
            f"--shard takes I/N, where I is from 1 to N and N is at most {_MOST_SHARDS}, "
            f"not {text!r}"
        )
    return int(match[1]), int(match[2])


def _run(sweep: Sweep, workforce: Workforce, json_path: Path | None) -> None:
    """Sweep, and keep the report up to date, so that even SIGKILL loses only seconds."""
    due = 0.0

    def on_progress() -> None:
        nonlocal due
        show(sweep.tally)
        if json_path and not is_stream(json_path) and time.monotonic() > due:
            with suppress(NoVerdictError):  # the last write says so, if it fails too
                write_text(json_path, json_text(sweep.report()))
            due = time.monotonic() + _CHECKPOINT_SECONDS

    with progress(stderr, size([sweep.scope]), sweep.tally) as show:
        on_progress()  # an older report of that name must not outlive an early kill
        sweep.run(workforce, on_progress)


def _diagnose(sweep: Sweep, lane: Lane) -> list[str]:
    with lane:
        ranges = sweep.tally.ranges
        return [diagnose_range(lane, sweep.question, found, explain_answers) for found in ranges]


def _note(text: str) -> None:
    line(stderr, ("note: ", "yellow"), text)


def _conclude(report: SweepReport, json_path: Path | None, cause: str | None = None) -> NoReturn:
    """`cause` is what cut the sweep short, if anything did."""
    if json_path:
        write_report(json_path, json_text(report))
    if report.covered or report.crash:
        print_sweep(stdout, report)
    if cause and report.covered and report.gaps:
        advice = "Add --resume to go on" if json_path else "With --json FILE a sweep can be resumed"
        cause = f"{cause}. {advice}."
    if report.verdict in ("failed", "crashed"):
        if cause:
            _note(cause)
        raise typer.Exit(1)
    if report.verdict != "passed":
        raise NoVerdictError(cause or "nothing was checked: no rule judges any of these inputs")
    raise typer.Exit(0)
