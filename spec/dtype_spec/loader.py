"""Read spec files and check them. An error names the file and the entry."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec

from dtype_reference.dtypes import LATER, lookup_any
from dtype_reference.layouts.known import LATER_LAYOUTS, PACKED_LAYOUTS, PackedLayout
from dtype_spec import dtypes
from dtype_spec.arrays import Codes
from dtype_spec.calls import Call, Field, Operation, Refusal, Step, Values
from dtype_spec.defined import define, dtype_names, is_dtype
from dtype_spec.defined_grids import TEMPLATES, grids_of
from dtype_spec.errors import NoVerdictError, unknown
from dtype_spec.files import read_toml
from dtype_spec.layouts import LAYOUT, DeclaredLayout, declared
from dtype_spec.model import Case, GridPoint, Spec
from dtype_spec.operations import CONVENTIONS, OPERATIONS
from dtype_spec.profiles import Profile, build_profile
from dtype_spec.schema import (
    FORMAT_VERSION,
    BlockTable,
    CaseTable,
    File,
    FloatTable,
    Grid,
    LayoutTable,
    ProfileTable,
    Rule,
)
from dtype_spec.values import DTYPE

BUILTIN = Path(__file__).parent / "data"
MAX_GRID_POINTS = 10_000
MAX_DEFINED_DTYPES = 128

# Those that release 0.1.0 lacked. Each has a file of its name, which nothing else refers to.
_LATER_PROFILES = {
    "approximate-matmul",
    "bitsandbytes",
    "compressed-tensors",
    "cublas",
    "ggml",
    "ggml-all",
    "modelopt",
    "ocp-mx",
    "layouts-all",
    "onnx-28",
    "reference",
    "torchao",
    "transformer-engine",
}
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_./+-]*")
# The values that a grid gives to each argument that it varies.
_Axes = dict[str, list[Any]]


def load_spec(extra: Sequence[Path] = (), builtin: bool = True) -> Spec:
    """The built-in spec, and the `.toml` files in or at the `extra` paths.

    Without `builtin`, it lends only the rules and profiles that those files do not define.
    Its definitions of dtypes are left in use.
    """
    spec = Spec()
    spec.definitions.use()
    tables: dict[str, dict[str, Any]] = {
        name: {} for name in ("rule", "profile", "layout", "dtype", "case", "grid")
    }
    roots = (BUILTIN, *extra) if builtin else extra
    for path, document in _documents(roots).items():
        for table, entries in tables.items():
            for entry_id, raw in getattr(document, table).items():
                if entry_id in entries:
                    first = spec.files[table, entry_id]
                    raise NoVerdictError(f"{path}: {table} {entry_id!r} is already in {first}")
                entries[entry_id] = raw
                spec.files[table, entry_id] = path
    own_rules = set(tables["rule"])
    if not builtin:
        _lend_builtin(spec, tables)

    _load_dtypes(spec, tables["dtype"])
    for rule_id, raw in tables["rule"].items():
        with entry(spec, "rule", rule_id):
            rule = msgspec.convert(raw, Rule)
            profiles = tuple(_known("profile", name, tables["profile"]) for name in rule.profiles)
            if rule.observes is not None:
                _require_known("convention", rule.observes, CONVENTIONS)
            spec.rules[_checked_id(rule_id)] = msgspec.structs.replace(rule, profiles=profiles)
    for name in tables["profile"]:
        _load_profile(spec, tables["profile"], name, ())
    spec.layouts = {name: name for name in PACKED_LAYOUTS}
    for name, raw in tables["layout"].items():
        with entry(spec, "layout", name):
            _load_layout(spec, _checked_id(name), msgspec.convert(raw, LayoutTable))
    for case_id, raw in tables["case"].items():
        with entry(spec, "case", case_id):
            _load_case(spec, _checked_id(case_id), msgspec.convert(raw, CaseTable))
    for grid_id, raw in [*tables["grid"].items(), *_grids_of_defined(spec, builtin)]:
        with entry(spec, "grid", grid_id):
            _load_grid(spec, grid_id, msgspec.convert(raw, Grid))
    for name in LATER_LAYOUTS.keys() & tables["layout"].keys():
        _drop_later_layout(spec, name)

    for rule_id, rule in spec.rules.items():
        with entry(spec, "rule", rule_id):
            for case_id in rule.stricter if builtin else ():
                _require_known("case", case_id, spec.cases)

    with_cases = {case.rule for case in spec.cases.values()}
    for rule_id in sorted(own_rules - with_cases):
        raise NoVerdictError(f"{spec.files['rule', rule_id]}: rule {rule_id!r} has no case")
    _drop_taken_names(spec, tables["case"])
    if extra:
        named = _named_by_the_user(spec)
        spec.profiles = {name: profile.asking_for(named) for name, profile in spec.profiles.items()}
    return spec


def is_builtin(spec: Spec, table: str, entry_id: str) -> bool:
    """The tests read every built-in entry, so a run need not. A user's own are read at once."""
    return _is_builtin_file(spec.files[table, entry_id])


@cache
def _is_builtin_file(path: Path) -> bool:
    return path.is_relative_to(BUILTIN) or path == TEMPLATES


def find_profile(spec: Spec, name: str) -> Profile:
    try:
        return spec.profiles[_known("profile", name, spec.profiles)]
    except ValueError as error:
        raise NoVerdictError(str(error)) from None


@contextmanager
def entry(spec: Spec, table: str, entry_id: str) -> Iterator[None]:
    """Blame this entry of the spec for a `ValueError`."""
    try:
        yield
    except (ValueError, msgspec.ValidationError) as error:
        raise blamed(spec, table, entry_id, error) from None


def blamed(spec: Spec, table: str, entry_id: str, cause: object) -> NoVerdictError:
    return NoVerdictError(f"{spec.files[table, entry_id]}: {table} {entry_id!r}: {cause}")


def _documents(roots: Sequence[Path]) -> dict[Path, File]:
    paths = dict.fromkeys(file for root in roots for file in _toml_files(root))
    documents = {path: read_toml(path, File, FORMAT_VERSION) for path in paths}
    own = {name for p, d in documents.items() if not _is_builtin_file(p) for name in d.profile}
    # A user's file may have taken a profile's name before we did, and must go on working.
    for name in own & _LATER_PROFILES:
        documents.pop(BUILTIN / "profiles" / f"{name}.toml", None)
    return documents


def _lend_builtin(spec: Spec, tables: dict[str, dict[str, Any]]) -> None:
    for path, document in _documents([BUILTIN]).items():
        if path.stem in _LATER_PROFILES & tables["profile"].keys():
            continue
        for table in "rule", "profile":
            for entry_id, raw in getattr(document, table).items():
                tables[table].setdefault(entry_id, raw)
                spec.files.setdefault((table, entry_id), path)


def _toml_files(root: Path) -> list[Path]:
    if not root.exists():
        raise NoVerdictError(f"{root}: no such file or folder")
    files = sorted(root.rglob("[!.]*.[tT][oO][mM][lL]")) if root.is_dir() else [root]
    if not files:
        raise NoVerdictError(f"{root}: holds no .toml file")
    return files


def _load_profile(spec: Spec, raws: dict[str, Any], name: str, heirs: tuple[str, ...]) -> Profile:
    if name not in spec.profiles:
        with entry(spec, "profile", name):
            table = msgspec.convert(raws[name], ProfileTable)
            parent = None
            if table.extends is not None:
                extends = _known("profile", table.extends, raws)
                if name in heirs:
                    raise ValueError("it extends itself")
                parent = _load_profile(spec, raws, extends, (*heirs, name))
            spec.profiles[_checked_id(name)] = build_profile(
                name, table, parent, spec.rules, spec.dtypes
            )
    return spec.profiles[name]


def _load_dtypes(spec: Spec, raws: dict[str, Any]) -> None:
    def is_block(name: str) -> bool:
        return isinstance(raws[name], dict) and not raws[name].keys().isdisjoint(
            ["element", "scale"]
        )

    # The floats come first, as a block format may be built from them.
    for name in sorted(raws, key=is_block):
        with entry(spec, "dtype", name):
            table = msgspec.convert(raws[name], BlockTable if is_block(name) else FloatTable)
            keys = msgspec.structs.asdict(table)
            if isinstance(table, FloatTable):
                keys["specials"] = table.specials.lower()
            if any(name.lower() == other.lower() for other in spec.dtypes):
                raise ValueError("the name is taken by a dtype that differs only in its capitals")
            is_own = not is_builtin(spec, "dtype", name)
            if is_own and len(spec.dtypes) == MAX_DEFINED_DTYPES:
                raise ValueError(f"a spec may define {MAX_DEFINED_DTYPES} dtypes at most")
            define({name: keys})
        if is_own:
            spec.dtypes.append(name)


def _grids_of_defined(spec: Spec, builtin: bool) -> Iterator[tuple[str, Any]]:
    for dtype in spec.dtypes if builtin else ():
        for grid_id, raw in grids_of(dtype):
            spec.files.setdefault(("grid", grid_id), TEMPLATES)
            yield grid_id, raw


def _drop_taken_names(spec: Spec, cases: dict[str, Any]) -> None:
    """Our entries for a later dtype mean nothing once the user has defined one of its name."""
    for name in LATER.keys() - dtypes.later_dtypes():
        for case_id, raw in cases.items():
            is_of_it = any(call.get("dtype") == name for call in raw["calls"])
            if is_of_it and is_builtin(spec, "case", case_id):
                del spec.cases[case_id]
        for point_id, point in list(spec.grid_points.items()):
            if name in point.combination and is_builtin(spec, "grid", point.grid_id):
                del spec.grid_points[point_id]


def _named_by_the_user(spec: Spec) -> set[str]:
    """The dtypes of the user's own cases and grids."""
    calls = []
    for case_id, case in spec.cases.items():
        if not is_builtin(spec, "case", case_id):
            calls += [step.call for step in case.steps]
    for point in spec.grid_points.values():
        if not is_builtin(spec, "grid", point.grid_id):
            calls.append(Call(point.grid.op, point.args))
    return {name for op, args in calls for name in OPERATIONS[op].dtypes(args)}


def _load_layout(spec: Spec, name: str, table: LayoutTable) -> None:
    if name in spec.layouts and name not in LATER_LAYOUTS:
        raise ValueError("a built-in layout has this name")
    spec.layouts[name] = declared(name, PackedLayout(*msgspec.structs.astuple(table)))


def _drop_later_layout(spec: Spec, name: str) -> None:
    """A user may have declared a layout of this name before we did, and keeps it."""
    for case_id, case in list(spec.cases.items()):
        if case.outline[0].args.get("layout") == name and is_builtin(spec, "case", case_id):
            del spec.cases[case_id]
    for point_id, point in list(spec.grid_points.items()):
        # The grids over "@layouts" do not name it, and check the user's layout.
        names_it = name in point.grid.over.get("layout", ()) and name in point.combination
        if names_it and is_builtin(spec, "grid", point.grid_id):
            del spec.grid_points[point_id]


def _with_layout(spec: Spec, args: dict[str, Any]) -> dict[str, Any]:
    """The arguments, with what a layout's name stands for."""
    if "layout" not in args:
        return dict(args)
    _require_known("layout", str(args["layout"]), spec.layouts)
    return args | {"layout": spec.layouts[str(args["layout"])]}


def _load_case(spec: Spec, case_id: str, table: CaseTable) -> None:
    _require_known("rule", table.rule, spec.rules)
    outline = [_outline(raw) for raw in table.calls]
    case = Case(table.rule, table.why, outline, partial(_load_steps, spec, table))
    spec.cases[case_id] = case
    if not is_builtin(spec, "case", case_id):
        case.steps = case.load_steps()


def _outline(raw: dict[str, Any]) -> Call:
    operation = _operation(raw.get("op", ""))
    named = {key: raw[key] for key in ("layout", "format") if key in raw}
    return Call(operation.name, operation.with_dtypes(operation.dtypes(raw)) | named)


def _load_steps(spec: Spec, table: CaseTable) -> list[Step]:
    rule = spec.rules[table.rule]
    needs_no_value = rule.open or bool(rule.condition)
    steps = [_load_step(_with_layout(spec, raw), needs_no_value) for raw in table.calls]
    profiles = [spec.profiles[name] for name in rule.profiles]
    return [_with_assumptions(step, profiles) for step in steps]


def _with_assumptions(step: Step, profiles: list[Profile]) -> Step:
    """A case holds under each convention that a profile which states its rule permits."""
    assumes: dict[str, tuple[str, ...]] = {}
    for profile in profiles:
        for option, choices in profile.permitted(*step.call).items():
            if option not in step.call.args:
                assumes[option] = assumes.get(option, ()) + choices
    return step._replace(assumes=assumes)


def _load_step(raw: dict[str, Any], needs_no_value: bool) -> Step:
    operation = _operation(raw.pop("op", ""))
    expect = raw.pop("expect", None)
    refusal: Refusal = msgspec.convert(raw.pop("refusal", "never"), Refusal)
    if (expect in (None, {})) != (refusal == "required") and not needs_no_value:
        raise ValueError('a call needs either `expect` or `refusal = "required"`')
    for field in operation.arguments:
        if field.name not in raw:
            raise ValueError(f"`{operation.name}` needs `{field.name}`")
    args = operation.load_args(raw)
    if expect is None:
        return Step(Call(operation.name, args), {}, refusal)
    result = operation.load_result(expect, args)
    _check_arrays(operation, args, result)
    return Step(Call(operation.name, args), result, refusal)


def _check_arrays(operation: Operation, args: Values, result: Values) -> None:
    _require_dtypes(operation, args)
    for fields, values in (operation.arguments, args), (operation.results, result):
        for field in fields:
            if type(field.type) is Codes and field.name in values:
                dtype = lookup_any(field.dtype(args))
                if (values[field.name] >> dtype.bits).any():
                    raise ValueError(f"`{field.name}` has a code too wide for {dtype.name}")
    if operation.elementwise:
        arrays = [*(args[name] for name in operation.elementwise), *result.values()]
        if len({array.shape[-1] for array in arrays}) > 1:
            raise ValueError("its inputs and `expect` differ in length")


def _load_grid(spec: Spec, grid_id: str, grid: Grid) -> None:
    _require_known("rule", grid.rule, spec.rules)
    operation = _operation(grid.op)
    grid = msgspec.structs.replace(grid, op=operation.name, args=_with_layout(spec, grid.args))
    for options in grid.either:
        operation.load_either(options)
    axes = {}
    for name, values in grid.over.items():
        _require_known("argument", name, operation.parameters)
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
            _checked_id(point_id)
            _require_dtypes(operation, spec.grid_points[point_id].args)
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
            _require_known("key of `over`", name, grid.over)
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
        return [_with_layout(spec, {"layout": name})["layout"] for name in values]
    # Users' files hold this group, so it does not grow with the later layouts.
    layouts = spec.layouts.values()
    return [own for own in layouts if isinstance(own, DeclaredLayout) or own not in LATER_LAYOUTS]


def _require_dtypes(operation: Operation, args: Values) -> None:
    for name in operation.dtypes(args):
        if not is_dtype(name):
            raise ValueError(unknown("dtype", name, dtype_names()))


def _operation(name: object) -> Operation:
    return OPERATIONS[_known("op", str(name), OPERATIONS)]


def _known(what: str, name: str, known: dict[str, Any]) -> str:
    """The name as it is listed. It may be written in capitals."""
    if name not in known and name.lower() in known:
        return name.lower()
    _require_known(what, name, known)
    return name


def _require_known(what: str, name: str, known: dict[str, Any]) -> None:
    if name not in known:
        raise ValueError(unknown(what, name, known))


def _checked_id(entry_id: str) -> str:
    if not _ID.fullmatch(entry_id):
        raise ValueError(f"{entry_id!r} is not an id: use letters, digits and _ . / + -")
    return entry_id
