"""`dtypeproof list`."""

from collections.abc import Callable, Sequence
from pathlib import Path

import click

from dtype_conformance.adapters import BUILTIN
from dtype_conformance.explain.dtypes import summary
from dtype_mutations.catalogue import load_catalogue
from dtype_reference.dtypes import BUILT_IN, lookup_any
from dtype_reference.layouts.packing import layout_named
from dtype_spec.calls import Field, Operation
from dtype_spec.dtypes import GROUPS
from dtype_spec.errors import NoVerdictError, unknown
from dtype_spec.layouts import definition_of
from dtype_spec.loader import find_profile, load_spec
from dtype_spec.model import Spec
from dtype_spec.operations import OPERATIONS
from dtype_spec.profiles import Profile
from dtypeproof import options
from dtypeproof.output import stdout


@click.command(epilog="WHAT is one of those. Without it, the first four are listed.")
@click.argument("what", required=False)
@click.option("--profile", "profile_name", metavar="NAME", help="Only the rules that hold in it.")
@options.spec
def run(what: str | None, profile_name: str | None, spec_paths: Sequence[Path]) -> None:
    chosen = [name for name in _LISTS if what and what.lower() in (name, name.removesuffix("s"))]
    if what and not chosen:
        raise NoVerdictError(unknown("list", what, _LISTS))
    spec = load_spec(spec_paths)
    if profile_name is not None:
        if chosen not in ([], ["rules"]):
            raise NoVerdictError("--profile goes with `list rules` alone")
        _rules_of(spec, find_profile(spec, profile_name))
        return
    for index, name in enumerate(chosen or list(_LISTS)[:4]):
        if index:
            stdout.line()
        _LISTS[name](spec)


def _targets(spec: Spec) -> None:
    stdout.columns(["target", "pip packages"], list(BUILTIN.items()))


def _profiles(spec: Spec) -> None:
    stdout.columns(["profile", ""], [[name, p.text] for name, p in spec.profiles.items()])


def _dtypes(spec: Spec) -> None:
    stdout.columns(["dtype", "bits", ""], dtype_rows(spec.dtypes))


def dtype_rows(defined: Sequence[str]) -> list[list[str]]:
    table = [[name, str(lookup_any(name).bits), summary(name)] for name in ("bool", "bool1")]
    for stem in "int", "uint", "sym", "asym":
        widest = max(
            lookup_any(name).bits for name in BUILT_IN if name.rstrip("0123456789") == stem
        )
        table.append([f"{stem}N", f"1 to {widest}", summary(f"{stem}8")])
    others = "sym_int32", *GROUPS["floats"], *GROUPS["blocks"], *GROUPS["ggml"], *defined
    return table + [[name, str(lookup_any(name).bits), summary(name)] for name in others]


def _rules(spec: Spec) -> None:
    table = [[id_, ", ".join(rule.profiles), rule.text] for id_, rule in sorted(spec.rules.items())]
    stdout.columns(["rule", "stated in", ""], table)


def _rules_of(spec: Spec, profile: Profile) -> None:
    table = [
        [id_, "judged" if profile.judges(id_) else "observed", spec.rules[id_].text]
        for id_ in sorted(profile.rules)
    ]
    stdout.columns(["rule", f"in {profile.name}", ""], table)


def _layouts(spec: Spec) -> None:
    layouts = {name: layout_named(definition_of(given)) for name, given in spec.layouts.items()}
    table = [[name, str(own.bits), ", ".join(own.order)] for name, own in layouts.items()]
    stdout.columns(["layout", "bits", "order"], table)


def _operations(spec: Spec) -> None:
    for index, (name, operation) in enumerate(OPERATIONS.items()):
        if index:
            stdout.line()
        stdout.line((name, "bold"), signature(operation).removeprefix(name))
        stdout.line(f"  {operation.summary}")
        fields = [("", field) for field in operation.parameters.values()]
        fields += [("-> ", field) for field in operation.results]
        stdout.columns([], [[(f"    {to}{f.name}", "dim"), _kind(f)] for to, f in fields])


def signature(operation: Operation) -> str:
    parameters = [field.name for field in operation.arguments]
    parameters += [f"{field.name}={field.default!r}" for field in operation.options]
    results = ", ".join(field.name for field in operation.results)
    return f"{operation.name}({', '.join(parameters)}) -> {results}"


def _kind(field: Field) -> str:
    return f"one of {', '.join(map(str, field.choices))}" if field.choices else field.type.name


def _mutants(spec: Spec) -> None:
    table = [[name, mutant.fault] for name, mutant in sorted(load_catalogue().items())]
    stdout.columns(["mutant", "fault"], table)


_LISTS: dict[str, Callable[[Spec], None]] = {
    "targets": _targets,
    "profiles": _profiles,
    "dtypes": _dtypes,
    "rules": _rules,
    "layouts": _layouts,
    "operations": _operations,
    "mutants": _mutants,
}
