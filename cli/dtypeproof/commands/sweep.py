"""`dtypeproof sweep`."""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from dtype_conformance.finding.finding import Finding
from dtype_conformance.session import Session
from dtype_conformance.sweep.cluster import sweep_on_cluster
from dtype_conformance.sweep.diagnosis import diagnose_sweep
from dtype_conformance.sweep.loaded import LibraryChangedError
from dtype_conformance.sweep.pool import process_count, started_processes, sweep_here
from dtype_conformance.sweep.report import SweepReport, merge
from dtype_conformance.sweep.run import SpanSweeper, Sweep
from dtype_conformance.sweep.steps import input_count
from dtype_conformance.sweep.tally import size
from dtype_conformance.sweep.terminal import print_sweep, progress_text
from dtype_conformance.targets.target import find_target
from dtype_spec.errors import NoVerdictError, unknown
from dtype_spec.loader import load_spec
from dtype_spec.operations.casts import CONVENTIONS
from dtypeproof import options
from dtypeproof.api import diagnose, opened
from dtypeproof.files import is_stream, json_text, write_text
from dtypeproof.output import progress_line, stderr, stdout, write_report
from dtypeproof.overwriting import command_files, require_separate
from dtypeproof.spellings import scalar_name

_CHECKPOINT_SECONDS = 2
_MOST_SHARDS = 1024
_MOST_JOBS = 1024
_CODE_UNKNOWN = "what the target loads is not known, so a change to its library would go unnoticed"


def _mode(name: str) -> Callable[[Callable[..., int]], Callable[..., int]]:
    choices = next(option.choices for option in CONVENTIONS if option.name == name)
    return click.option(f"--{name}", metavar="MODE", help=f"Ask for one of: {', '.join(choices)}.")


@click.command(epilog=f"{options.TARGET_HELP} With --merge, give the shards' reports.")
@click.argument("targets", metavar="[TARGET]...", nargs=-1)
@click.option("--from", "source", metavar="DTYPE", help="The source: up to 32 bits.")
@click.option("--to", metavar="DTYPE", help="The dtype to cast to.")
@_mode("rounding")
@_mode("overflow")
@_mode("subnormals")
@options.command
@options.profile
@options.spec
@options.python
@options.timeout
@click.option(
    "--jobs", metavar="N", type=click.IntRange(1, _MOST_JOBS), help="Workers. [default: one a core]"
)
@click.option("--shard", metavar="I/N", help="Only part I of N, from 1/N.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on Dask.")
@options.json
@click.option("--resume", is_flag=True, help="Go on from the --json file, if it is there.")
@click.option("--merge", "merging", is_flag=True, help="Join the shards' reports into one verdict.")
def run(
    targets: Sequence[str],
    source: str | None,
    to: str | None,
    command: str | None,
    profile: str | None,
    spec_paths: Sequence[Path],
    python: Path | None,
    timeout: float | None,
    jobs: int | None,
    shard: str | None,
    scheduler: str | None,
    json_path: Path | None,
    resume: bool,
    merging: bool,
    **modes: str | None,
) -> int:
    spec = load_spec(spec_paths)
    inputs = [*targets, python, *command_files(command), *spec.files.values()]
    require_separate({"--json": json_path}, inputs, has_target=bool(targets or command))
    if merging:
        others = source, to, command, profile, spec_paths, python, timeout, jobs, shard, scheduler
        if not targets or resume or any((*others, *modes.values())):
            raise NoVerdictError("--merge takes the shards' reports, and no option but --json")
        merged = merge([Path(target) for target in targets])
        if not merged.loaded:
            _note(_CODE_UNKNOWN)
        return _conclude(merged, json_path)
    if source is None or to is None:
        raise NoVerdictError("say which cast to sweep, as in: --from float32 --to bfloat16")
    if targets and len(targets) > 1:
        raise NoVerdictError("give one TARGET, or --merge to join reports")
    if resume and json_path is None:
        raise NoVerdictError("--resume needs --json FILE, the report to go on from")
    if jobs and scheduler:
        raise NoVerdictError("--scheduler uses every worker of the cluster: leave out --jobs")
    cast = scalar_name(source), scalar_name(to)
    asked, part = _asked(modes), _shard(shard or "1/1")
    target = find_target(targets[0] if targets else None, command, python, timeout)
    count = process_count(input_count(cast[0]) // part[1], 1 if scheduler else jobs)

    with started_processes(target, count) as processes:
        sweep_spans: SpanSweeper = partial(sweep_here, processes)
        if scheduler:
            sweep_spans = partial(sweep_on_cluster, scheduler, processes[0])
        sweep = Sweep(Session(processes[0], spec, profile), cast, asked, part)
        if resume and json_path and json_path.exists():
            _note(sweep.resume(json_path))
            if sweep.tally.covered and not sweep.tally.loaded:
                _note(_CODE_UNKNOWN)
        findings: list[Finding] = []
        diagnoses: list[str] = []
        cause = None
        try:
            _run(sweep, sweep_spans, json_path)
            if sweep.tally.ranges or sweep.crash:
                with opened(target, profile, spec_paths) as session:
                    findings, diagnoses = diagnose_sweep(
                        session, sweep.question, sweep.tally, sweep.crash, diagnose
                    )
        except (KeyboardInterrupt, NoVerdictError) as error:
            if resume and isinstance(error, LibraryChangedError):
                raise  # what the report holds against the old library is no evidence
            cause = str(error) or "interrupted"
    return _conclude(sweep.report(findings, diagnoses), json_path, cause)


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


def _run(sweep: Sweep, sweep_spans: SpanSweeper, json_path: Path | None) -> None:
    """Sweep, and keep the report up to date, so that even SIGKILL loses only seconds."""
    due, started, before = 0.0, time.monotonic(), sweep.tally

    def on_progress() -> None:
        nonlocal due
        show(progress_text(size([sweep.scope]), before, sweep.tally, time.monotonic() - started))
        if json_path and not is_stream(json_path) and time.monotonic() > due:
            with suppress(NoVerdictError):  # the last write says so, if it fails too
                write_text(json_path, json_text(sweep.report()))
            due = time.monotonic() + _CHECKPOINT_SECONDS

    with progress_line() as show:
        on_progress()  # an older report of that name must not outlive an early kill
        sweep.run(sweep_spans, on_progress)


def _note(text: str) -> None:
    stderr.line(("note: ", "yellow"), text)


def _conclude(report: SweepReport, json_path: Path | None, cause: str | None = None) -> int:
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
        return 1
    if report.verdict != "passed":
        raise NoVerdictError(cause or "nothing was checked: no rule judges any of these inputs")
    return 0
