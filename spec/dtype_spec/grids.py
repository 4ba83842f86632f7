"""From the table of a grid to its points."""

import itertools
import math
from typing import Any

import msgspec

from dtype_reference.layouts.known import LATER_LAYOUTS
from dtype_spec import dtypes
from dtype_spec.calls import Field
from dtype_spec.entries import (
    checked_id,
    is_builtin,
    operation_named,
    require_dtypes,
    require_known,
    with_layout,
)
from dtype_spec.layouts import LAYOUT, DeclaredLayout
from dtype_spec.model import GridPoint, Spec
from dtype_spec.operations import OPERATIONS
from dtype_spec.schema import (
    Grid,
)
from dtype_spec.values import DTYPE

MAX_GRID_POINTS = 10_000
# The values that a grid gives to each argument that it varies.
_Axes = dict[str, list[Any]]


def load_grid(spec: Spec, grid_id: str, grid: Grid) -> None:
    require_known("rule", grid.rule, spec.rules)
    operation = operation_named(grid.op)
    grid = msgspec.structs.replace(grid, op=operation.name, args=with_layout(spec, grid.args))
    for options in grid.either:
        operation.load_either(options)
    axes = {}
    for name, values in grid.over.items():
        require_known("argument", name, operation.parameters)
        axes[name] = _axis(spec, operation.parameters[name], values)
    if math.prod(map(len, axes.values())) > MAX_GRID_POINTS:
        raise ValueError(f"a grid may have {MAX_GRID_POINTS} combinations at most")
    is_own = not is_builtin(spec, "grid", grid_id)
    shaped = {
        shape: _shaped_ids(spec, grid_id, grid, axes, own) for shape, own in grid.shapes.items()
    }
    ids = _point_ids(grid_id, axes)
    for point_id, combination in zip(ids, itertools.product(*axes.values()), strict=True):
        _add_point(spec, point_id, GridPoint(grid_id, grid, combination))
        if is_own:
            checked_id(point_id)
            require_dtypes(operation, spec.grid_points[point_id].args)
        for shape, ids_in_shape in shaped.items():
            if point_id in ids_in_shape:
                _add_point(
                    spec, f"{point_id}/{shape}", GridPoint(grid_id, grid, combination, shape)
                )


def _add_point(spec: Spec, point_id: str, point: GridPoint) -> None:
    if point_id in spec.grid_points or point_id in spec.cases:
        raise ValueError(f"the id {point_id!r} is taken")
    spec.grid_points[point_id] = point


def _point_ids(grid_id: str, axes: _Axes) -> list[str]:
    """In the order of `itertools.product`."""
    ids = [grid_id]
    for name, values in axes.items():
        placeholder, texts = f"{{{name}}}", [str(value) for value in values]
        ids = [id_.replace(placeholder, text) for id_ in ids for text in texts]
    return ids


def _shaped_ids(spec: Spec, grid_id: str, grid: Grid, axes: _Axes, wanted: Any) -> set[str]:
    """The points that come in a shape: all, none, or those that fit one of the `wanted` tables."""
    if isinstance(wanted, bool):
        wanted = [{}] if wanted else []
    ids = set()
    for table in wanted if isinstance(wanted, list) else [wanted]:
        narrowed = dict(axes)
        for name, values in table.items():
            require_known("key of `over`", name, grid.over)
            kept = _axis(spec, OPERATIONS[grid.op].parameters[name], values)
            narrowed[name] = [value for value in axes[name] if value in kept]
        ids.update(_point_ids(grid_id, narrowed))
    return ids


def _axis(spec: Spec, field: Field, values: list[Any]) -> list[Any]:
    if field.type is DTYPE:
        return dtypes.expand(map(str, values))
    if field.type is not LAYOUT:
        return values
    if values != ["@layouts"]:
        return [with_layout(spec, {"layout": name})["layout"] for name in values]
    # Users' files hold this group, so it does not grow with the later layouts.
    layouts = spec.layouts.values()
    return [own for own in layouts if isinstance(own, DeclaredLayout) or own not in LATER_LAYOUTS]
