"""`dtypeproof fuzz`."""

import secrets
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

from dtype_conformance.targets.target import find_target
from dtype_spec.errors import NoVerdictError
from dtype_spec.schema import FORMAT_VERSION
from dtypeproof import options
from dtypeproof.api import opened
from dtypeproof.output import stdout
from dtypeproof.spellings import respelled


@click.command(epilog=options.TARGET_HELP)
@options.target
@options.command
@options.profile
@options.pattern
@options.spec
@options.python
@options.timeout
@click.option("--seed", metavar="N", type=int, help="Repeat a search. [default: a new one]")
@click.option(
    "--seconds",
    metavar="N",
    type=click.FloatRange(0.1, 86_400),
    default=30,
    help="How long to search. [default: 30]",
)
def run(
    name: str | None,
    command: str | None,
    profile: str | None,
    pattern: Sequence[str],
    spec_paths: Sequence[Path],
    python: Path | None,
    timeout: float | None,
    seed: int | None,
    seconds: float,
) -> int:
    """Search wide sources, shapes and scales for a disagreement.

    What it prints is a spec file: save it, and give it to `check --spec`.
    """
    from hypothesis.configuration import set_hypothesis_home_dir

    seed = secrets.randbelow(10**6) if seed is None else seed
    target = find_target(name, command, python, timeout)
    rerun = options.rerun_command(target, profile, spec_paths)
    with tempfile.TemporaryDirectory() as home, opened(target, profile, spec_paths) as session:
        set_hypothesis_home_dir(home)  # or it leaves a folder in the user's own
        from dtype_conformance.fuzz.search import Fuzzer
        from dtype_conformance.fuzz.terminal import print_disagreement, print_summary

        if pattern := respelled(pattern, session.spec):
            session.checks(pattern)  # which refuses a pattern that matches nothing
        name, library = target.name, session.implementation.greeting.library
        heading = f"{name} ({library})" if library else name
        stdout.line(f"# {heading} against profile {session.profile.name}, with --seed {seed}")
        fuzzer, count = Fuzzer(session, pattern), 0
        for count, found in enumerate(fuzzer.search(seed, seconds), 1):
            if count == 1:
                stdout.line(f"version = {FORMAT_VERSION}")
            print_disagreement(stdout, fuzzer, found, rerun)
    for note in session.notes():
        stdout.line(f"# note: {note}")
    if (reason := session.asker.failed_restart) and not count:
        raise NoVerdictError(reason)
    if not fuzzer.calls and not count:
        why = f"{name} can answer none of the fuzzer's calls"
        if pattern:
            why = f"-k matches nothing that is fuzzed and that {name} can answer"
        raise NoVerdictError(f"nothing was checked: {'time ran out' if fuzzer.topics else why}")
    print_summary(stdout, fuzzer, count)
    return 1 if count else 0
