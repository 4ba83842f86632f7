"""mutmut leaves a module's constants alone, so each number in the tables is changed here."""

import ast
import os
import re
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from tools.mutmut_gate.results import Key, Mutant, Status, change, file_of
from tools.mutmut_gate.trial import Trial, trials, worst_effect

from dtype_conformance.expectation import right_answer
from dtype_mutations.catalogue import REFERENCE
from dtype_mutations.worker import mutant_adapter
from dtype_spec.calls import Answer, Call
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import load_spec
from dtype_spec.operations import AREA_OF

# The modules that hold tables, and the areas whose cases are put to each.
TABLES = {
    "dtypes": ("storage", "casts"),
    "formats.blocks": ("blocks", "storage"),
    "formats.ggml_structs": ("blocks", "storage"),
    "layouts.known": ("layouts",),
    "bitsandbytes": ("bitsandbytes",),
}


class Changed(NamedTuple):
    module: str
    table: str  # the name that it is assigned to
    line: int
    source: str


def mutated_constants(modules: list[str]) -> list[Mutant]:
    changes = [each for module in modules if module in TABLES for each in changed_sources(module)]
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(_judged, changes, chunksize=8))


def changed_sources(module: str) -> Iterator[Changed]:
    source = (REFERENCE / file_of(module)).read_text("utf-8")
    lines = source.split("\n")
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Assign | ast.AugAssign):
            table = ast.unparse(statement).split()[0].rstrip(",")
            for node, text in _changed_numbers(statement):
                line = lines[node.lineno - 1]
                new = line[: node.col_offset] + text + line[node.end_col_offset :]
                changed = [*lines[: node.lineno - 1], new, *lines[node.lineno :]]
                yield Changed(module, table, node.lineno, "\n".join(changed))


def _changed_numbers(statement: ast.stmt) -> Iterator[tuple[ast.Constant, str]]:
    """An integer gains 1, and a float takes the next float32. A range loses its end instead, as
    one more item might never be read. The numbers in a layout's order are doubled."""
    calls = [node for node in ast.walk(statement) if isinstance(node, ast.Call)]
    ends = [call.args[-1] for call in calls if ast.unparse(call.func) == "range"]
    for node in ast.walk(statement):
        if not isinstance(node, ast.Constant):
            continue
        if type(node.value) is int:
            yield node, str(node.value + (-1 if node in ends else 1))
        elif isinstance(node.value, float):
            yield node, repr(float(np.nextafter(np.float32(node.value), np.float32(np.inf))))
        elif isinstance(text := node.value, str):
            for found in re.finditer(r"(?<=[/%])\d+", text):
                yield node, repr(f"{text[: found.start()]}{2 * int(found[0])}{text[found.end() :]}")


@cache
def _cases() -> list[Trial]:
    spec = replace(load_spec(), grid_points={})
    return list(trials(spec, lambda calls: list(map(right_answer, calls))))


def _judged(changed: Changed) -> Mutant:
    original = (REFERENCE / file_of(changed.module)).read_text("utf-8")
    key = Key(f"{changed.module}-tables", changed.table, change(original, changed.source))
    status: Status
    try:
        adapter = mutant_adapter({file_of(changed.module): changed.source})
    except NoVerdictError:
        return Mutant(key, "exception")
    cases = [case for case in _cases() if AREA_OF[case.check.ops[0]] in TABLES[changed.module]]

    def ask(calls: list[Call]) -> list[Answer]:
        return list(map(adapter.answer, calls))

    status = worst_effect(partial(case.effect_of, ask) for case in cases) or "survived"
    return Mutant(key, status)
