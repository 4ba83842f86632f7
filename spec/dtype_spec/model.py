"""A loaded spec."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dtype_spec.calls import Call, Values
from dtype_spec.profiles import Profile
from dtype_spec.schema import Grid, Refusal, Rule


class Step(NamedTuple):
    """One call of a check."""

    call: Call
    expect: Values | None = None  # in a grid, None: the reference supplies it
    refusal: Refusal = "never"
    pieces: tuple[int, ...] = ()  # an elementwise call is made in pieces of these lengths
    # For each convention that a case leaves out, the choices under which `expect` was worked out.
    assumes: Mapping[str, tuple[str, ...]] = {}


class Case(NamedTuple):
    rule: str
    why: str
    steps: list[Step]


class GridPoint(NamedTuple):
    """One combination of a grid's arguments, which is one check."""

    grid_id: str
    grid: Grid
    args: Values


@dataclass
class Spec:
    """Everything by id, in the order of the files."""

    rules: dict[str, Rule] = field(default_factory=dict)
    cases: dict[str, Case] = field(default_factory=dict)
    grid_points: dict[str, GridPoint] = field(default_factory=dict)
    profiles: dict[str, Profile] = field(default_factory=dict)
    files: dict[tuple[str, str], Path] = field(default_factory=dict)  # by table and id
