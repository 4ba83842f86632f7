import subprocess
import sys

import pytest

from dtype_conformance.export.as_c import as_c
from dtype_conformance.planning.checks import select_checks
from dtype_conformance.session import Session
from dtype_conformance.targets.process import Process
from dtype_conformance.targets.target import find_target
from manual import ROOT


@pytest.fixture(scope="session")
def make(tmp_path_factory):
    """Build a target of examples/Makefile, and return the folder that holds it."""
    folder = tmp_path_factory.mktemp("examples")

    def build(target):
        settings = f"BUILD={folder}", f"PYTHON={sys.executable}"
        subprocess.run(["make", "-C", ROOT / "examples", *settings, target], check=True)
        return folder

    return build


@pytest.fixture
def cc(tmp_path):
    """Compile against dtypeproof.h and tiny.h, with warnings as errors."""

    def compile_to(name, *arguments, compiler=("gcc", "-std=c99")):
        folders = ROOT / "conformance/dtype_conformance/c", ROOT / "examples/tiny_tensor"
        flags = ["-Wall", "-pedantic", "-Werror", *(f"-I{folder}" for folder in folders)]
        flags += ["-shared", "-fPIC"] * name.endswith(".so")
        subprocess.run([*compiler, *flags, *arguments, "-lm", "-o", tmp_path / name], check=True)
        return tmp_path / name

    return compile_to


@pytest.fixture
def check(spec):
    """The results of checking a shared library, by id."""

    def results(library, pattern=None, profile=None):
        with Process(find_target(str(library))) as implementation:
            report = Session(implementation, spec, profile).report(pattern)
        return {result.id: result for result in report.results}

    return results


@pytest.fixture
def self_test(spec, write, cc):
    """Export the matching checks, link them with these sources and flags, and run that."""

    def run(pattern, *arguments, profile="odt", grids=False, wrap_exit=True):
        chosen = spec.profiles[profile]
        checks = [
            check
            for check in select_checks(spec, chosen, pattern)
            if chosen.judges(check.rule_id) and not check.condition and not check.shape
            if grids or not check.is_grid
        ]
        source = write("selftest.c", as_c(checks, chosen).source)
        flags = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
        flags += ["-Dexit=dtp_selftest_exit"] * wrap_exit
        program = cc("selftest", source, *flags, *arguments)
        done = subprocess.run([program], capture_output=True, text=True, timeout=60)
        assert not done.stderr
        return done

    return run
