"""`dtypeproof list`."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import click

from dtype_conformance.adapters import BUILTIN
from dtype_conformance.explain.dtypes import summary
from dtype_conformance.planning.checks import require_matches, select_checks
from dtype_conformance.planning.patterns import Patterns, listed, matcher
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
from dtypeproof.spellings import respelled


@click.command(
    epilog="WHAT is one of those. Without it, the first four are listed, or with -k the checks."
)
@click.argument("what", required=False)
@click.option(
    "--profile", "profile_name", metavar="NAME", help="Only the rules or checks that hold in it."
)
@options.pattern
@options.spec
def run(
    what: str | None, profile_name: str | None, pattern: Sequence[str], spec_paths: Sequence[Path]
) -> None:
    what = what or ("checks" if pattern else None)
    names = [*_LISTS, "checks"]
    chosen = [name for name in names if what and what.lower() in (name, name.removesuffix("s"))]
    if what and not chosen:
        raise NoVerdictError(unknown("list", what, names))
    spec = load_spec(spec_paths)
    patterns = respelled(pattern, spec)
    if chosen == ["checks"]:
        profile = find_profile(spec, "standard" if profile_name is None else profile_name)
        _checks(spec, profile, patterns)
        return
    if profile_name is not None:
        if chosen not in ([], ["rules"]):
            raise NoVerdictError("--profile goes with `list rules` or `list checks` alone")
        _rules_of(spec, find_profile(spec, profile_name), patterns)
        return
    for index, name in enumerate(chosen or list(_LISTS)[:4]):
        if index:
            stdout.line()
        _LISTS[name](spec, [*pattern, *patterns])


def _kept(names: Iterable[str], patterns: Patterns) -> list[str]:
    kept = list(filter(matcher(patterns), names))
    if patterns and not kept:
        raise NoVerdictError(f"nothing in that list matches -k {listed(patterns)[0]!r}")
    return kept


def _print_table(head: list[str], table: list[list[str]], patterns: Patterns) -> None:
    """The rows whose names match."""
    kept = set(_kept((row[0] for row in table), patterns))
    stdout.columns(head, [row for row in table if row[0] in kept])


def _checks(spec: Spec, profile: Profile, patterns: Patterns) -> None:
    checks = select_checks(spec, profile, patterns)
    require_matches(spec, profile, checks, {"-k": patterns})
    table = [[check.id, check.rule_id, ", ".join(check.ops)] for check in checks]
    stdout.columns(["check", "rule", "calls"], table)


def _targets(spec: Spec, patterns: Patterns) -> None:
    _print_table(["target", "pip packages"], [list(row) for row in BUILTIN.items()], patterns)


def _profiles(spec: Spec, patterns: Patterns) -> None:
    _print_table(["profile", ""], [[name, p.text] for name, p in spec.profiles.items()], patterns)


def _dtypes(spec: Spec, patterns: Patterns) -> None:
    _print_table(["dtype", "bits", ""], dtype_rows(spec.dtypes), patterns)


def dtype_rows(defined: Sequence[str]) -> list[list[str]]:
    table = [[name, str(lookup_any(name).bits), summary(name)] for name in ("bool", "bool1")]
    for stem in "int", "uint", "sym", "asym":
        widest = max(
            lookup_any(name).bits for name in BUILT_IN if name.rstrip("0123456789") == stem
        )
        table.append([f"{stem}N", f"1 to {widest}", summary(f"{stem}8")])
    others = "sym_int32", *GROUPS["floats"], *GROUPS["blocks"], *GROUPS["ggml-all"], *defined
    names = dict.fromkeys(others)  # a user may have defined one of ggml's later names
    return table + [[name, str(lookup_any(name).bits), summary(name)] for name in names]


def _rules(spec: Spec, patterns: Patterns) -> None:
    table = [[id_, ", ".join(rule.profiles), rule.text] for id_, rule in sorted(spec.rules.items())]
    _print_table(["rule", "stated in", ""], table, patterns)


def _rules_of(spec: Spec, profile: Profile, patterns: Patterns) -> None:
    table = [
        [id_, "judged" if profile.judges(id_) else "observed", spec.rules[id_].text]
        for id_ in sorted(profile.rules)
    ]
    _print_table(["rule", f"in {profile.name}", ""], table, patterns)


def _layouts(spec: Spec, patterns: Patterns) -> None:
    layouts = {name: layout_named(definition_of(given)) for name, given in spec.layouts.items()}
    table = [[name, str(own.bits), ", ".join(own.order)] for name, own in layouts.items()]
    _print_table(["layout", "bits", "order"], table, patterns)


def _operations(spec: Spec, patterns: Patterns) -> None:
    for index, name in enumerate(_kept(OPERATIONS, patterns)):
        operation = OPERATIONS[name]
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


def _mutants(spec: Spec, patterns: Patterns) -> None:
    table = [[name, mutant.fault] for name, mutant in sorted(load_catalogue().items())]
    _print_table(["mutant", "fault"], table, patterns)


_LISTS: dict[str, Callable[[Spec, Patterns], None]] = {
    "targets": _targets,
    "profiles": _profiles,
    "dtypes": _dtypes,
    "rules": _rules,
    "layouts": _layouts,
    "operations": _operations,
    "mutants": _mutants,
}
