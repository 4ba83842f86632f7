"""The engine knows no operation."""

import ast

from dtype_spec.operations import OPERATIONS
from manual import ROOT

PACKAGE = ROOT / "conformance" / "dtype_conformance"
ENGINE = "session.py", "planning", "targets", "judging", "reports", "finding", "fuzz", "export"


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
