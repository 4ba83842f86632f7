"""`dtypeproof explain`."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Annotated

import typer

from dtype_conformance.patterns import matches
from dtype_conformance.reports import explain_spec
from dtype_conformance.reports.explain_dtype import print_dtype, print_value
from dtype_conformance.reports.text import some
from dtype_mutations.catalogue import load_catalogue
from dtype_mutations.terminal import print_mutant
from dtype_spec.dtypes import NAMES
from dtype_spec.errors import NoVerdictError, unknown
from dtype_spec.loader import load_spec
from dtypeproof import options
from dtypeproof.output import stdout
from dtypeproof.spellings import AMBIGUOUS, bare, spelled

# So that -1.5 is a value.
CONTEXT_SETTINGS = {"ignore_unknown_options": True}


def run(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="A rule, check, profile, mutant or dtype.")
    ],
    value: Annotated[
        str | None,
        typer.Argument(metavar="VALUE", help="After a dtype: a number, or a code in hex."),
    ] = None,
    spec_paths: options.SpecOption = None,
) -> None:
    """Explain a rule, a check, a profile, a mutant, a dtype, or a value in a dtype.

    \b
    dtypeproof explain cast/nearest-even
    dtypeproof explain bfloat16 1.00390625
    dtypeproof explain e4m3fn 0x7E
    """
    spec = load_spec(spec_paths or ())
    if value is not None:
        print_value(stdout, spec, options.dtype_name(name), value)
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
            stdout.print()
        show(id_)
    if found:
        return
    if spelled(name) or bare(name) in AMBIGUOUS:
        print_dtype(stdout, spec, options.dtype_name(name))
        return
    known = [id_ for ids, _ in kinds for id_ in ids]
    if holding := [id_ for id_ in known if matches(name, id_)]:
        raise NoVerdictError(f"unknown name {name!r}. These hold it: {some(holding)}.")
    raise NoVerdictError(unknown("name", name, [*known, *NAMES]) + " See `dtypeproof list`.")
