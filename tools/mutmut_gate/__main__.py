"""Run mutmut over the reference, and fail on a survivor that no list explains."""

import argparse
import fnmatch
import os
import shutil
import subprocess
import sys
from pathlib import Path

import tomli_w
from tools.mutmut_gate.constants import mutated_constants
from tools.mutmut_gate.results import PACKAGE, file_of, read_mutants
from tools.mutmut_gate.verdict import load_equivalents, problems, table

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
REFERENCE = ROOT / "reference" / "dtype_reference"
STAGE = ROOT / "build" / "mutmut"
IN_MEMORY = "/dev/shm"


def all_modules() -> list[str]:
    files = (path.relative_to(REFERENCE) for path in REFERENCE.rglob("[!_]*.py"))
    return sorted(".".join(file.with_suffix("").parts) for file in files)


def stage(modules: list[str]) -> None:
    # mutmut's cache does not notice a change to the spec.
    if STAGE.exists():
        shutil.rmtree(STAGE)
    shutil.copytree(REFERENCE, STAGE / PACKAGE, ignore=shutil.ignore_patterns("__pycache__"))
    (STAGE / "test_spec.py").write_text("from tools.mutmut_gate.hook import test_spec\n", "utf-8")
    mutmut = {
        "source_paths": [PACKAGE],
        "only_mutate": [f"{PACKAGE}/{file_of(module)}" for module in modules],
        "use_git_change_detection": False,
        "track_dependencies": False,
        # The hook limits CPU time. A survivor on a busy machine must not pass for a hang.
        "timeout_multiplier": 100,
    }
    # pytest runs in mutmut's own process, so it does as little as it can.
    plugins = "cacheprovider", "unraisableexception", "warnings", "logging", "faulthandler"
    options = ["--assert=plain", "--capture=no", *(f"-pno:{plugin}" for plugin in plugins)]
    settings = {"tool": {"mutmut": mutmut, "pytest": {"ini_options": {"addopts": options}}}}
    (STAGE / "pyproject.toml").write_text(tomli_w.dumps(settings), "utf-8")


def run_mutmut() -> bool:
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    # The mutants of `files` make some 100,000 small folders, which takes a disk minutes.
    if os.access(IN_MEMORY, os.W_OK):
        environment["TMPDIR"] = IN_MEMORY
    with (STAGE / "log").open("wb") as log:
        command = [sys.executable, "-m", "mutmut", "run"]
        done = subprocess.run(command, cwd=STAGE, env=environment, stdout=log, stderr=log)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser("python -m tools.mutmut_gate", description=__doc__)
    parser.add_argument(
        "patterns", nargs="*", metavar="MODULE", help="such as casts.rounding or 'dlpack*'"
    )
    patterns = [pattern.removesuffix(".py") for pattern in parser.parse_args().patterns] or ["*"]
    known = all_modules()
    for pattern in patterns:
        if not fnmatch.filter(known, pattern):
            parser.error(f"the reference has no module {pattern!r}; it has {', '.join(known)}")
    modules = [name for name in known if any(fnmatch.fnmatch(name, p) for p in patterns)]
    equivalents = load_equivalents(
        HERE / "equivalents", [*patterns, *(f"{p}-tables" for p in patterns)]
    )

    stage(modules)
    print(f"Running mutmut. Its output goes to {STAGE / 'log'}", flush=True)
    if not run_mutmut():
        print((STAGE / "log").read_text("utf-8")[-4000:], "mutmut did not finish.", sep="\n")
        return 2
    mutants = [m for module in modules for m in read_mutants(STAGE / "mutants" / PACKAGE, module)]
    mutants += mutated_constants(modules)
    found = problems(mutants, equivalents)
    print(*found, table(mutants, equivalents), sep="\n\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
