"""`dtypeproof fuzz`."""

import secrets
import tempfile
from typing import Annotated

import typer

from dtype_conformance.checks import require_matches, select_checks
from dtype_conformance.implementation import Implementation
from dtype_conformance.reports.text import line
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import find_profile, load_spec
from dtype_spec.schema import FORMAT_VERSION
from dtypeproof import options
from dtypeproof.output import stdout
from dtypeproof.spellings import respelled


def run(
    target: options.TargetArgument = None,
    command: options.CommandOption = None,
    profile: options.ProfileOption = None,
    pattern: options.PatternOption = None,
    spec_paths: options.SpecOption = None,
    python: options.PythonOption = None,
    timeout: options.TimeoutOption = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Repeat a search. [default: a new one]")
    ] = None,
    seconds: Annotated[
        float, typer.Option(metavar="N", min=0.1, max=86_400, help="How long to search.")
    ] = 30,
) -> None:
    """Search wide sources, shapes and scales for a disagreement.

    What it prints is a spec file: save it, and give it to `check --spec`.
    """
    from hypothesis.configuration import set_hypothesis_home_dir

    spec = load_spec(spec_paths or ())
    seed = secrets.randbelow(10**6) if seed is None else seed
    pattern = respelled(pattern, [*spec.rules, *spec.grid_points])
    rerun = options.command_line(
        "check", target, command=command, profile=profile, python=python, spec=spec_paths
    )
    with (
        tempfile.TemporaryDirectory() as home,
        Implementation(options.chosen_target(target, command, python), timeout) as implementation,
    ):
        set_hypothesis_home_dir(home)  # or it leaves a folder in the user's own
        from dtype_conformance.fuzz.search import Fuzzer
        from dtype_conformance.fuzz.terminal import print_disagreement, print_summary

        implementation.load()
        name, greeting = implementation.target.name, implementation.greeting
        held_to = find_profile(spec, profile or greeting.profile or "standard")
        if pattern:
            require_matches(spec, held_to, select_checks(spec, held_to, pattern), pattern)
        library = f" ({greeting.library})" if greeting.library else ""
        line(stdout, f"# {name}{library} against profile {held_to.name}, with --seed {seed}")
        fuzzer, count = Fuzzer(implementation, spec, held_to, pattern), 0
        for count, found in enumerate(fuzzer.search(seed, seconds), 1):
            if count == 1:
                line(stdout, f"version = {FORMAT_VERSION}")
            print_disagreement(stdout, fuzzer, found, rerun)
    for note in implementation.notes.values():
        line(stdout, f"# note: {note}")
    if (reason := fuzzer.runner.patience.failed_restart) and not count:
        raise NoVerdictError(reason)
    if not fuzzer.calls and not count:
        why = f"{name} can answer none of the fuzzer's calls"
        if pattern:
            why = f"-k matches nothing that is fuzzed and that {name} can answer"
        raise NoVerdictError(f"nothing was checked: {'time ran out' if fuzzer.topics else why}")
    print_summary(stdout, fuzzer, count)
    raise typer.Exit(1 if count else 0)
