"""Whatever a release offered stays offered. Add a line to the fixture for anything new, and never
take one out: an old line may only gain optional parameters at its end."""

import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import dtype_conformance
import dtype_reference
import dtypeproof
from dtype_conformance.adapters import BUILTIN
from dtype_conformance.area import area_named
from dtype_conformance.areas.casts.input_kinds import KINDS
from dtype_spec.dtypes import GROUPS
from dtype_spec.operations import AREAS, OPERATIONS
from dtypeproof import commands, pytest_plugin

ROOT = Path(__file__).parents[1]


def signature(name, function):
    parameters = inspect.signature(function).parameters.values()
    bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    return f"{name}{inspect.Signature(bare)}"


def python_names(module):
    for name in module.__all__:
        value, full = getattr(module, name), f"{module.__name__}.{name}"
        if inspect.ismodule(value):
            yield from python_names(value)
        elif value is dtype_reference.QType:
            yield from (f"{full}.{member.name} = {member.value}" for member in value)
        elif callable(value):
            yield signature(full, value)
            for method, function in vars(value).items() if inspect.isclass(value) else ():
                if inspect.isfunction(function) and not method.startswith("_"):
                    yield signature(f"{full}.{method}", function)
        else:
            yield full


def api_names():
    """Users read the API's classes and never build them, so their attributes are what is pinned."""
    for name in dtypeproof.__all__:
        value, full = getattr(dtypeproof, name), f"dtypeproof.{name}"
        if inspect.isclass(value):
            yield full
            ours = [base for base in value.__mro__ if base.__module__.startswith("dtype")]
            members = {member for base in ours for member in vars(base)}
            yield from (f"{full}.{member}" for member in members if not member.startswith("_"))
        else:
            yield signature(full, value)


def flags():
    for module in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{module.name}").run
        yield f"dtypeproof {module.name}"
        for parameter in command.params:
            yield from (f"dtypeproof {module.name} {o}" for o in parameter.opts if o[0] == "-")
    for flag in re.findall(r'add\("(--[\w-]+)"', inspect.getsource(pytest_plugin)):
        yield f"pytest {flag}"


def operations():
    for name, operation in OPERATIONS.items():
        arguments, results = (
            [f.name for f in fields] for fields in (operation.arguments, operation.results)
        )
        yield f"operation {name}({', '.join(arguments)}) -> {', '.join(results)}"
        yield from (f"operation {name} option {o.name} = {o.default!r}" for o in operation.options)


def c_names():
    header = (Path(dtype_conformance.__path__[0]) / "c" / "dtypeproof.h").read_text("utf-8")
    code = " ".join(re.sub(r"/\*.*?\*/|^#.*?$", "", header, flags=re.S | re.M).split())
    yield from (
        f"C {found}" for found in re.findall(r"(?:dtp_status dtp_|extern \w|enum \{)[^;]*", code)
    )


def offered(spec):
    yield from (*python_names(dtype_reference), *flags(), *operations(), *c_names())
    yield from api_names()
    yield from (f"target {name}" for name in BUILTIN)
    yield from (f"profile {name}" for name in sorted(spec.profiles))
    yield from (f"rule {name}" for name in sorted(spec.rules))
    yield from (f"group {name}" for name in GROUPS)
    yield from (f"kind {name}" for name in KINDS)
    for area in AREAS:
        yield from (f"family {op} {name}" for op, name in area_named(area).families)


def test_what_is_offered_is_what_is_pinned(spec):
    pinned = (ROOT / "tests" / "fixtures" / "public-names.txt").read_text("utf-8")
    assert set(offered(spec)) == set(pinned.splitlines())


def test_the_manual_lists_each_python_name():
    page = (ROOT / "docs" / "reference.md").read_text("utf-8")
    names = {re.match(r"[\w.]+", line)[0] for line in python_names(dtype_reference)}
    last_words = {name.rpartition(".")[2] for name in names if ".QType." not in name}
    assert [word for word in last_words if f"`{word}`" not in page] == []
