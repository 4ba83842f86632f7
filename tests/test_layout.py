"""The engine knows no operation, and an area can be added without editing it."""

import ast
import json
import os
import shutil
import subprocess
import sys

import pytest

from dtype_spec.operations import OPERATIONS
from manual import ROOT

PACKAGE = ROOT / "conformance" / "dtype_conformance"
ENGINE = "session.py", "planning", "targets", "judging", "reports", "reproduction", "fuzz", "export"

TOY_AREA = {
    "spec/dtype_spec/operations/toy.py": """
        from dtype_spec.arrays import Integers
        from dtype_spec.calls import Field, Operation

        TITLE = "toy"
        _matrix = Field("matrix", Integers(shaped=True))
        ALL = [Operation("shuffle_rows", "Any order.", (_matrix,), (_matrix,), in_c=False)]
        """,
    "conformance/dtype_conformance/areas/toy/__init__.py": "",
    "conformance/dtype_conformance/areas/toy/reference.py": "shuffle_rows = lambda rows: rows",
    "conformance/dtype_conformance/areas/toy/conditions.py": """
        def same_rows(args, result):
            if sorted(args["matrix"].tolist()) != sorted(result["matrix"].tolist()):
                return "a row was lost"

        CONDITIONS = {("shuffle_rows", "same-rows"): same_rows}
        """,
    "conformance/dtype_conformance/areas/toy/grids.py": """
        import numpy as np
        from dtype_conformance.planning.grids import step

        def heights(point):
            return (step(point, matrix=np.arange(3 * n).reshape(n, 3)) for n in range(1, 6))

        FAMILIES = {("shuffle_rows", "heights"): heights}
        """,
    "spec/dtype_spec/data/toy.toml": """
        version = 1
        [rule."toy/rows"]
        text = "Every row is kept."
        source = "This test"
        condition = "same-rows"
        [case."toy/two"]
        rule = "toy/rows"
        calls = [{ op = "shuffle_rows", matrix = [[1, 2], [3, 4]] }]
        [grid."toy/heights"]
        rule = "toy/rows"
        op = "shuffle_rows"
        family = "heights"
        """,
}
PROGRAM = """
    import json, sys
    for line in sys.stdin:
        request = json.loads(line)
        if "protocol" in request:
            print(json.dumps({"protocol": 1, "operations": {"shuffle_rows": []}}), flush=True)
        for call in request.get("calls", ()):
            matrix = call["args"]["matrix"]
            width = 16 * matrix["shape"][1]
            rows = [matrix["items"][i : i + width] for i in range(0, len(matrix["items"]), width)]
            result = matrix | {"items": "".join(SHUFFLE)}
            print(json.dumps({"id": call["id"], "result": result}), flush=True)
    """


def test_few_modules_lie_loose():
    assert len(list(PACKAGE.glob("*.py"))) <= 5


def test_the_engine_names_no_operation():
    files = [file for part in ENGINE for file in PACKAGE.glob(f"{part}/**/*.py")]
    named = [
        (file.name, node.value)
        for file in [PACKAGE / ENGINE[0], *files]
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Constant) and node.value in OPERATIONS
    ]
    assert len(files) > 40
    assert named == []


@pytest.mark.parametrize(
    ("in_python", "in_the_program", "verdict"),
    [
        ("matrix[::-1]", "rows[::-1]", "passed"),
        ("matrix[:1].repeat(len(matrix), 0)", "rows[:1] * len(rows)", "failed"),
    ],
)
def test_a_new_area_needs_only_new_files(tmp_path, write, in_python, in_the_program, verdict):
    for folder in "spec", "conformance":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for name, text in TOY_AREA.items():
        write(name, text)
    write("adapter.py", f"def shuffle_rows(matrix): return {in_python}")
    write("program.py", PROGRAM.replace("SHUFFLE", in_the_program))
    path = os.pathsep.join(str(tmp_path / folder) for folder in ("spec", "conformance"))
    for target in ["adapter.py"], ["--command", f"{sys.executable} program.py"]:
        command = [sys.executable, "-m", "dtypeproof", "check", *target, "-k", "toy"]
        environment = os.environ | {"PYTHONPATH": path}
        subprocess.run([*command, "--json", "out.json"], cwd=tmp_path, env=environment)
        report = json.loads((tmp_path / "out.json").read_text())
        assert [result["verdict"] for result in report["results"]] == [verdict] * 2
        assert report["notes"] == []
        notes = [finding["example"]["note"] for finding in report["findings"]]
        assert notes == ["a row was lost"] * (verdict == "failed")
