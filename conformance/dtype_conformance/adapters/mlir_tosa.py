"""MLIR's folder for `tosa.cast`, through the `mlir-opt` on PATH or the one that MLIR_OPT names."""

import os
import re
import shutil
import subprocess
from collections import defaultdict

import numpy as np

from dtype_conformance.adapters.snippets.mlir_tosa import TYPES, function
from dtype_reference.dtypes import Array, code_type, lookup, lookup_any
from dtype_spec.errors import NoVerdictError

PROFILE = "tosa"
TIMEOUT = 120
# The input is still verified as it is parsed.
_FOR_SPEED = "--mlir-disable-threading", "--verify-each=false", "--mlir-print-assume-verified"


def _find_program() -> str:
    wanted = os.environ.get("MLIR_OPT") or "mlir-opt"
    if program := shutil.which(wanted):
        return program
    raise NoVerdictError(
        f"there is no program {wanted}. Install MLIR's tools (on Debian, mlir-22-tools), and put "
        "mlir-opt on PATH or name it in the variable MLIR_OPT."
    )


def _run(*arguments: str, text: str = "") -> str:
    done = subprocess.run([_PROGRAM, *arguments], input=text, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"mlir-opt ended with status {done.returncode}: {done.stderr[:300]}")
    return done.stdout


def _find_version() -> str:
    if found := re.search(r"LLVM version (\d+\S*)", _run("--version")):
        return found[1]
    raise NoVerdictError(f"{_PROGRAM} --version names no version of LLVM")


_PROGRAM = _find_program()
_VERSION = _find_version()
LIBRARY = f"MLIR {_VERSION}"

# Each element is folded on its own, so its place in an array cannot matter, and asking again
# would only cost a process.
_folded: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)


def cast(source: str, target: str, codes: Array) -> Array:
    if not {source, target} <= TYPES.keys() or (source == "bool" and (codes > 1).any()):
        raise NotImplementedError("TOSA has no such type or value")
    known = _folded[source, target]
    if new := sorted(set(codes.tolist()) - known.keys()):
        known.update(zip(new, _fold(source, target, new), strict=True))
    return np.array([known[code] for code in codes.tolist()], code_type(lookup(target)))


def _fold(source: str, target: str, codes: list[int]) -> list[int]:
    """The folder takes only splat constants, so each code gets a function of its own."""
    functions = (function(source, target, code, LIBRARY) for code in codes)
    output = _run("--canonicalize", *_FOR_SPEED, text="".join(functions))
    if "tosa.cast" in output or "arith.bitcast" in output:
        raise NotImplementedError("it does not fold this cast")
    constants = re.findall(r"dense<(\S+)>", output.replace("true", "1").replace("false", "0"))
    return [int(constant) % 2 ** lookup_any(target).bits for constant in constants]
