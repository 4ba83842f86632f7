"""`dtypeproof explain`."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

import click

from dtype_conformance.display.words import some
from dtype_conformance.explain import entries
from dtype_conformance.explain.dtypes import explanations_of
from dtype_conformance.planning.patterns import matches
from dtype_mutations.catalogue import load_catalogue
from dtype_mutations.terminal import print_mutant
from dtype_spec.defined import dtype_names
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
    spec = load_spec(spec_paths).with_points([name])
    if value is not None:
        dtype = scalar_name(name)
        explanations_of(dtype).print_value(stdout, spec, dtype, value)
        return
    mutants = load_catalogue()
    kinds: list[tuple[Collection[str], Callable[[str], None]]] = [
        (spec.rules, partial(entries.print_rule, stdout, spec)),
        (spec.cases, partial(entries.print_case, stdout, spec)),
        (spec.grid_points, partial(entries.print_grid_point, stdout, spec)),
        (spec.profiles, partial(entries.print_profile, stdout, spec)),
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
        dtype = dtype_name(name)
        explanations_of(dtype).print_dtype(stdout, spec, dtype)
        return
    known = [id_ for ids, _ in kinds for id_ in ids]
    if holding := [id_ for id_ in known if matches(name, id_)]:
        raise NoVerdictError(f"unknown name {name!r}. These hold it: {some(holding)}.")
    raise NoVerdictError(
        unknown("name", name, [*known, *dtype_names()]) + " See `dtypeproof list`."
    )
