"""`dtypeproof explain`."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

import click

from dtype_conformance.explain import spec as explain_spec
from dtype_conformance.explain.dtypes import print_dtype, print_value
from dtype_conformance.planning.patterns import matches
from dtype_conformance.words import some
from dtype_mutations.catalogue import load_catalogue
from dtype_mutations.terminal import print_mutant
from dtype_reference.dtypes import DTYPES
from dtype_spec.errors import NoVerdictError, unknown
from dtype_spec.loader import load_spec
from dtypeproof import options
from dtypeproof.output import stdout
from dtypeproof.spellings import AMBIGUOUS, bare, dtype_name, scalar_name, spelled


# Unknown options are values, such as -1.5.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("name")
@click.argument("value", required=False)
@options.spec
def run(name: str, value: str | None, spec_paths: Sequence[Path]) -> None:
    """Explain a rule, a check, a profile, a mutant, a dtype, or a value in a dtype.

    After a dtype, VALUE is a number, or a code in hex.

    \b
    dtypeproof explain cast/nearest-even
    dtypeproof explain bfloat16 1.00390625
    dtypeproof explain e4m3fn 0x7E
    dtypeproof explain ggml_q4_k
    """
    spec = load_spec(spec_paths)
    if value is not None:
        print_value(stdout, spec, scalar_name(name), value)
        return
    mutants = load_catalogue()
    kinds: list[tuple[Collection[str], Callable[[str], None]]] = [
        (spec.rules, partial(explain_spec.print_rule, stdout, spec)),
        (spec.cases, partial(explain_spec.print_case, stdout, spec)),
        (spec.grid_points, partial(explain_spec.print_grid_point, stdout, spec)),
        (spec.profiles, partial(explain_spec.print_profile, stdout, spec)),
        (mutants, lambda id_: print_mutant(stdout, id_, mutants[id_])),
    ]
    # One id may name both a rule and a mutant.
    found = [(show, id_) for ids, show in kinds for id_ in ids if id_.lower() == name.lower()]
    for index, (show, id_) in enumerate(found):
        if index:
            stdout.line()
        show(id_)
    if found:
        return
    if spelled(name) or bare(name) in AMBIGUOUS:
        print_dtype(stdout, spec, dtype_name(name))
        return
    known = [id_ for ids, _ in kinds for id_ in ids]
    if holding := [id_ for id_ in known if matches(name, id_)]:
        raise NoVerdictError(f"unknown name {name!r}. These hold it: {some(holding)}.")
    raise NoVerdictError(unknown("name", name, [*known, *DTYPES]) + " See `dtypeproof list`.")
