"""A profile: which rules and dtypes apply, and which conventions are permitted."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import msgspec

from dtype_reference.blocks.encoding import recipes_of
from dtype_reference.dtypes import lookup_any
from dtype_spec.calls import Call, Step, Values
from dtype_spec.defined import dtype_names
from dtype_spec.dtypes import expand
from dtype_spec.errors import unknown
from dtype_spec.operations import CONVENTIONS, OPERATIONS
from dtype_spec.schema import Casts, ProfileTable, Rule

# The key `casts` of a profile speaks of this operation.
_CAST = OPERATIONS["cast"]


class _Pairs(NamedTuple):
    sources: frozenset[str]
    targets: frozenset[str]

    def holds(self, dtypes: tuple[str, ...]) -> bool:
        """The last dtype is the target, so an encoder has no source."""
        if not dtypes:
            return True
        *sources, target = dtypes
        return target in self.targets and self.sources.issuperset(sources)


_Convention = tuple[_Pairs, dict[str, tuple[Any, ...]]]


@dataclass(frozen=True)
class Profile:
    name: str
    text: str
    rules: frozenset[str]
    open_rules: frozenset[str]  # those of `rules` that are observed and not judged
    missing_dtypes: frozenset[str]
    casts: list[_Pairs] | None  # None: every pair of its dtypes
    conventions: list[_Convention]  # a later entry overrides
    # The rules that hold only for some dtypes, because an adapter asks for those.
    requested: dict[str, frozenset[str]] = field(default_factory=dict)

    def with_requests(self, dtypes: Sequence[str], rules: dict[str, Rule]) -> "Profile":
        """This profile, for an adapter that lists these dtypes."""
        added = {id_ for id_, rule in rules.items() if rule.on_request} - self.rules
        if not dtypes:
            return self
        requested = dict.fromkeys(added, frozenset(dtypes))
        return replace(self, rules=self.rules | added, requested=requested)

    def asks(self, rule_id: str, dtypes: tuple[str, ...]) -> bool:
        return rule_id not in self.requested or self.requested[rule_id].issuperset(dtypes)

    def judges(self, rule_id: str) -> bool:
        return rule_id in self.rules and rule_id not in self.open_rules

    def covers(self, op: str, args: Values) -> bool:
        """Whether the standard has the dtypes of this call, and the cast if it is one."""
        if not self.missing_dtypes.isdisjoint(OPERATIONS[op].dtypes(args)):
            return False
        is_cast = OPERATIONS[op].conventions == _CAST.conventions
        if not is_cast or self.casts is None:
            return True
        return any(pairs.holds(_CAST.dtypes(args)) for pairs in self.casts)

    def permitted(self, op: str, args: Values) -> dict[str, tuple[str, ...]]:
        """The choices that a call may make for each convention, the usual one first."""
        permitted: dict[str, tuple[str, ...]]
        permitted = {option.name: (option.default,) for option in OPERATIONS[op].conventions}
        dtypes = OPERATIONS[op].dtypes(args)
        for pairs, choices in self.conventions if permitted else ():
            if pairs.holds(dtypes):
                permitted |= {name: own for name, own in choices.items() if name in permitted}
        return permitted

    def usual_options(self, op: str, args: Values) -> Values:
        """The options that this call has when it is free to choose and names none."""
        options = {option.name: option.default for option in OPERATIONS[op].options}
        if "profile" in options:
            options["profile"] = self.name
        return options | {name: choices[0] for name, choices in self.permitted(op, args).items()}

    def as_usual(self, step: Step) -> Step:
        """The step with the usual choice for each option that it leaves out."""
        op, args = step.call
        return step._replace(call=Call(op, self.usual_options(op, args) | args))


_NOTHING = Profile("", "", frozenset(), frozenset(), frozenset(), None, [])


def build_profile(
    name: str,
    table: ProfileTable,
    parent: Profile | None,
    rules: dict[str, Rule],
    defined: Sequence[str],
) -> Profile:
    """`defined` has the user's own dtypes."""
    parent = parent or replace(_NOTHING, conventions=[_usual(dtype, defined) for dtype in defined])
    own = {rule_id for rule_id, rule in rules.items() if name in rule.profiles}
    inherited = parent.rules - _matching(table.drops, parent.rules)
    held = own | inherited
    left_open = {rule_id for rule_id in own if rules[rule_id].open} | (parent.open_rules - own)
    conventions = [_convention(entry, defined) for entry in table.convention]
    return Profile(
        name,
        table.text,
        rules=frozenset(held),
        open_rules=frozenset(left_open & held | _matching(table.opens, frozenset(held))),
        missing_dtypes=(
            parent.missing_dtypes
            if table.dtypes is None
            else frozenset(dtype_names()).difference(expand(table.dtypes))
        ),
        casts=parent.casts if table.casts is None else [_pairs(c, defined) for c in table.casts],
        conventions=parent.conventions + conventions,
    )


def _usual(dtype: str, defined: Sequence[str]) -> _Convention:
    """A definition does not say what overflow gives, or how to encode, so any known way passes."""
    pairs, fmt = _pairs(Casts(targets=(dtype,)), defined), lookup_any(dtype).format
    if fmt is None:
        return pairs, {"recipe": recipes_of(dtype)}
    if fmt.specials == "none":
        return pairs, {"overflow": ("saturate",)}
    if fmt.specials == "p3109-finite":  # every choice clamps, and P3109 requires only this one
        return pairs, {"overflow": ("nonsaturate",)}
    return pairs, {"overflow": _CAST.parameters["overflow"].choices}


def _pairs(casts: Casts, defined: Sequence[str]) -> _Pairs:
    """Here the group of all that can be cast has the user's floats too."""
    floats = [dtype for dtype in defined if lookup_any(dtype).format]
    sources, targets = (
        frozenset(expand([*floats, *entries] if "@castable" in entries else entries))
        for entries in (casts.sources, casts.targets)
    )
    return _Pairs(sources, targets)


def _convention(entry: dict[str, Any], defined: Sequence[str]) -> _Convention:
    """Without `sources` or `targets`, it speaks of any."""
    anything = tuple(dtype_names())
    scope = {key: entry.get(key, anything) for key in ("sources", "targets")}
    choices = {}
    for key in entry.keys() - scope.keys():
        if key not in CONVENTIONS:
            raise ValueError(unknown("convention", key, CONVENTIONS))
        option = CONVENTIONS[key]
        given = entry[key] if isinstance(entry[key], list) else [entry[key]]
        if not all(choice in option.choices for choice in given):
            raise ValueError(f"`{key}` must be among {', '.join(map(str, option.choices))}")
        if option.takes_one and len(given) > 1:
            raise ValueError(f"`{key}` takes one choice, not {len(given)}")
        if given:
            choices[key] = tuple(option.type.load(choice, "") for choice in given)
    return _pairs(msgspec.convert(scope, Casts), defined), choices


def _matching(patterns: tuple[str, ...], rule_ids: frozenset[str]) -> set[str]:
    matched = set()
    for pattern in patterns:
        matches = {rule_id for rule_id in rule_ids if fnmatchcase(rule_id, pattern)}
        if not matches:
            raise ValueError(f"{pattern!r} matches none of its rules")
        matched |= matches
    return matched
