"""Read spec files and check them. An error names the file and the entry."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from dtype_reference.dtypes import LATER
from dtype_reference.layouts.known import LATER_LAYOUTS, PACKED_LAYOUTS, PackedLayout
from dtype_spec import dtypes
from dtype_spec.calls import Call
from dtype_spec.cases import load_case
from dtype_spec.defined import define
from dtype_spec.defined_grids import TEMPLATES, grids_of
from dtype_spec.entries import (
    BUILTIN,
    checked_id,
    entry,
    is_builtin,
    is_builtin_file,
    listed_name,
    require_known,
)
from dtype_spec.errors import NoVerdictError
from dtype_spec.files import read_toml
from dtype_spec.grids import load_grid
from dtype_spec.layouts import declared
from dtype_spec.model import Spec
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
            profiles = tuple(
                listed_name("profile", name, tables["profile"]) for name in rule.profiles
            )
            if rule.observes is not None:
                require_known("convention", rule.observes, CONVENTIONS)
            spec.rules[checked_id(rule_id)] = msgspec.structs.replace(rule, profiles=profiles)
    for name in tables["profile"]:
        _load_profile(spec, tables["profile"], name, ())
    spec.layouts = {name: name for name in PACKED_LAYOUTS}
    for name, raw in tables["layout"].items():
        with entry(spec, "layout", name):
            _load_layout(spec, checked_id(name), msgspec.convert(raw, LayoutTable))
    for case_id, raw in tables["case"].items():
        with entry(spec, "case", case_id):
            load_case(spec, checked_id(case_id), msgspec.convert(raw, CaseTable))
    for grid_id, raw in [*tables["grid"].items(), *_grids_of_defined(spec, builtin)]:
        with entry(spec, "grid", grid_id):
            load_grid(spec, grid_id, msgspec.convert(raw, Grid))
    for name in LATER_LAYOUTS.keys() & tables["layout"].keys():
        _drop_later_layout(spec, name)

    for rule_id, rule in spec.rules.items():
        with entry(spec, "rule", rule_id):
            for case_id in rule.stricter if builtin else ():
                require_known("case", case_id, spec.cases)

    with_cases = {case.rule for case in spec.cases.values()}
    for rule_id in sorted(own_rules - with_cases):
        raise NoVerdictError(f"{spec.files['rule', rule_id]}: rule {rule_id!r} has no case")
    _drop_taken_names(spec, tables["case"])
    if extra:
        named = _named_by_the_user(spec)
        spec.profiles = {name: profile.asking_for(named) for name, profile in spec.profiles.items()}
    return spec


def find_profile(spec: Spec, name: str) -> Profile:
    try:
        return spec.profiles[listed_name("profile", name, spec.profiles)]
    except ValueError as error:
        raise NoVerdictError(str(error)) from None


def _documents(roots: Sequence[Path]) -> dict[Path, File]:
    paths = dict.fromkeys(file for root in roots for file in _toml_files(root))
    documents = {path: read_toml(path, File, FORMAT_VERSION) for path in paths}
    own = {name for p, d in documents.items() if not is_builtin_file(p) for name in d.profile}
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
                extends = listed_name("profile", table.extends, raws)
                if name in heirs:
                    raise ValueError("it extends itself")
                parent = _load_profile(spec, raws, extends, (*heirs, name))
            spec.profiles[checked_id(name)] = build_profile(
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
