"""A loaded spec. Values are read when they are first used, so that one check starts fast."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from dtype_spec.calls import Call, Step, Values
from dtype_spec.defined import Definitions
from dtype_spec.operations import OPERATIONS
from dtype_spec.profiles import Profile
from dtype_spec.schema import Grid, Rule


@dataclass
class Case:
    rule: str
    why: str
    # Each call with only its dtypes, layout and file format: all that selecting the case needs.
    outline: list[Call]
    load_steps: Callable[[], list[Step]]

    @cached_property
    def steps(self) -> list[Step]:
        return self.load_steps()


@dataclass
class GridPoint:
    """One combination of a grid's arguments, which is one check."""

    grid_id: str
    grid: Grid
    combination: tuple[object, ...]
    shape: str = ""  # if its inputs are gathered into one of the grid's `shapes`

    @cached_property
    def args(self) -> Values:
        varied = dict(zip(self.grid.over, self.combination, strict=True))
        return OPERATIONS[self.grid.op].load_args(self.grid.args | varied)


@dataclass
class Spec:
    """Everything by id, in the order of the files."""

    rules: dict[str, Rule] = field(default_factory=dict)
    cases: dict[str, Case] = field(default_factory=dict)
    grid_points: dict[str, GridPoint] = field(default_factory=dict)
    profiles: dict[str, Profile] = field(default_factory=dict)
    layouts: dict[str, str] = field(default_factory=dict)  # each as the argument of a call
    dtypes: list[str] = field(default_factory=list)  # those that the user defines
    definitions: Definitions = field(default_factory=Definitions)
    files: dict[tuple[str, str], Path] = field(default_factory=dict)  # by table and id

    def with_points(self, ids: Iterable[str]) -> "Spec":
        """With each point that these ids name in a shape which its grid gives to other points."""
        added = {}
        for point_id in set(ids).difference(self.grid_points):
            plain_id, _, shape = point_id.rpartition("/")
            plain = self.grid_points.get(plain_id)
            if plain and not plain.shape and shape in plain.grid.shapes:
                added[point_id] = replace(plain, shape=shape)
        return replace(self, grid_points=self.grid_points | added) if added else self

    def ids(self) -> list[str]:
        """All that a pattern can match."""
        return [*self.rules, *self.cases, *self.grid_points]
