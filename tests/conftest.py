import json
import subprocess
import sys
import textwrap
from typing import NamedTuple

import pytest
from hypothesis import settings

from dtype_spec.loader import load_spec

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


class Run(NamedTuple):
    status: int
    output: str  # stdout and then stderr
    report: dict | None

    def verdicts(self):
        return {result["id"]: result["verdict"] for result in self.report["results"]}


@pytest.fixture(scope="session")
def spec():
    return load_spec()


@pytest.fixture
def cli(tmp_path):
    """Run the command line in `tmp_path`. With `report=True`, read its JSON report too."""

    def run(*arguments, report=False):
        path = tmp_path / "report.json"
        path.unlink(missing_ok=True)
        command = [sys.executable, "-m", "dtypeproof", *map(str, arguments)]
        command += ["--json", str(path)] * report
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        for sign_of_a_bug in "Traceback", "dtypeproof itself failed":
            assert sign_of_a_bug not in done.stdout + done.stderr
        saved = json.loads(path.read_text()) if path.exists() else None
        return Run(done.returncode, done.stdout + done.stderr, saved)

    return run


@pytest.fixture
def write(tmp_path):
    """Write a dedented file under `tmp_path`, and return its path."""

    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), "utf-8")
        return path

    return write_file
