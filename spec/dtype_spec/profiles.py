"""A profile: which rules and dtypes apply, and which conventions are permitted."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product

from dtype_spec.calls import Values
from dtype_spec.dtypes import NAMES, expand
from dtype_spec.operations import OPERATIONS
from dtype_spec.operations.casts import CONVENTIONS
from dtype_spec.schema import Casts, ProfileTable, Rule

Pair = tuple[str, str]


@dataclass(frozen=True)
class Profile:
    name: str
    text: str
    rules: frozenset[str]
    open_rules: frozenset[str]  # those of `rules` that are observed and not judged
    missing_dtypes: frozenset[str]
    casts: frozenset[Pair] | None  # None: every pair of its dtypes
    conventions: dict[tuple[str, str, str], tuple[str, ...]]  # by option, source and target

    def covers(self, op: str, args: Values) -> bool:
        """Whether the standard has the dtypes of this call, and the cast if it is one."""
        if not self.missing_dtypes.isdisjoint(OPERATIONS[op].dtypes(args)):
            return False
        return op != "cast" or self.casts is None or (args["source"], args["target"]) in self.casts

    def permitted(self, source: str, target: str) -> dict[str, tuple[str, ...]]:
        """The choices that a cast may make for each convention, the usual one first."""
        return {
            option.name: self.conventions.get((option.name, source, target), (option.default,))
            for option in CONVENTIONS
        }

    def usual_options(self, op: str, args: Values) -> Values:
        """The options that this call has when it is free to choose and names none."""
        options = {option.name: option.default for option in OPERATIONS[op].options}
        if "profile" in options:
            options["profile"] = self.name
        if op == "cast":
            permitted = self.permitted(args["source"], args["target"])
            options |= {option: choices[0] for option, choices in permitted.items()}
        return options


_NOTHING = Profile("", "", frozenset(), frozenset(), frozenset(), None, {})


def build_profile(
    name: str, table: ProfileTable, parent: Profile | None, rules: dict[str, Rule]
) -> Profile:
    parent = parent or _NOTHING
    own = {rule_id for rule_id, rule in rules.items() if name in rule.profiles}
    held = own | parent.rules - _matching(table.drops, parent.rules)
    left_open = {rule_id for rule_id in own if rules[rule_id].open} | parent.open_rules - own
    conventions = dict(parent.conventions)
    for convention, option in product(table.convention, CONVENTIONS):
        choices = getattr(convention, option.name)
        if not set(choices) <= set(option.choices):
            raise ValueError(f"`{option.name}` must be among {', '.join(option.choices)}")
        if choices:
            conventions |= {(option.name, *pair): choices for pair in _pairs(convention)}
    return Profile(
        name,
        table.text,
        rules=frozenset(held),
        open_rules=frozenset(left_open & held | _matching(table.opens, frozenset(held))),
        missing_dtypes=(
            parent.missing_dtypes
            if table.dtypes is None
            else frozenset(NAMES.difference(expand(table.dtypes)))
        ),
        casts=(
            parent.casts
            if table.casts is None
            else frozenset(pair for casts in table.casts for pair in _pairs(casts))
        ),
        conventions=conventions,
    )


def _pairs(casts: Casts) -> list[Pair]:
    return list(product(expand(casts.sources), expand(casts.targets)))


def _matching(patterns: tuple[str, ...], rule_ids: frozenset[str]) -> set[str]:
    matched = set()
    for pattern in patterns:
        matches = {rule_id for rule_id in rule_ids if fnmatchcase(rule_id, pattern)}
        if not matches:
            raise ValueError(f"{pattern!r} matches none of its rules")
        matched |= matches
    return matched
