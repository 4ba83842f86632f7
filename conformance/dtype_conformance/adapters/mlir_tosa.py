"""MLIR's folder for `tosa.cast`, through the `mlir-opt` on PATH or the one that MLIR_OPT names."""

import os
import re
import shutil
import subprocess
from collections import defaultdict

import numpy as np

from dtype_reference.dtypes import Array, code_type, lookup, lookup_any
from dtype_spec.errors import NoVerdictError

PROFILE = "tosa"
TIMEOUT = 120
# The input is still verified as it is parsed.
_FOR_SPEED = "--mlir-disable-threading", "--verify-each=false", "--mlir-print-assume-verified"
_TYPES = {
    "bool": "i1",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{"float16": "f16", "bfloat16": "bf16", "float32": "f32"},
    **{"float8_e4m3fn": "f8E4M3FN", "float8_e5m2": "f8E5M2"},
}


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
LIBRARY = f"MLIR {_find_version()}"

# Each element is folded on its own, so its place in an array cannot matter, and asking again
# would only cost a process.
_folded: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)


def cast(source: str, target: str, codes: Array) -> Array:
    if not {source, target} <= _TYPES.keys() or (source == "bool" and (codes > 1).any()):
        raise NotImplementedError("TOSA has no such type or value")
    known = _folded[source, target]
    if new := sorted(set(codes.tolist()) - known.keys()):
        known.update(zip(new, _fold(source, target, new), strict=True))
    return np.array([known[code] for code in codes.tolist()], code_type(lookup(target)))


def _fold(source: str, target: str, codes: list[int]) -> list[int]:
    """The folder takes only splat constants, so each code gets a function of its own."""
    functions = (_function(LIBRARY, source, target, code) for code in codes)
    output = _run("--canonicalize", *_FOR_SPEED, text="".join(functions))
    if "tosa.cast" in output or "arith.bitcast" in output:
        raise NotImplementedError("it does not fold this cast")
    constants = re.findall(r"dense<(\S+)>", output.replace("true", "1").replace("false", "0"))
    return [int(constant) % 2 ** lookup_any(target).bits for constant in constants]


def as_shell_command(library: str, source: str, target: str, codes: Array) -> str:
    """The reproduction of a cast."""
    text = "".join(_function(library, source, target, c) for c in dict.fromkeys(codes.tolist()))
    return f"${{MLIR_OPT:-mlir-opt}} --canonicalize <<'END'\n{text}END"


def _function(library: str, source: str, target: str, code: int) -> str:
    """A cast of one constant. `library` is such as "MLIR 19.1.7"."""
    old, new = f"tensor<{_TYPES[source]}>", f"tensor<{_TYPES[target]}>"
    # MLIR prints a float in decimal. As an integer it prints the bits.
    bits = new if target == "bool" else f"tensor<i{lookup_any(target).bits}>"
    major = int(library.split()[1].partition(".")[0])
    attribute = "values" if major >= 21 else "value"
    return (
        f"func.func @f{code}() -> {bits} {{\n"
        f'  %0 = "tosa.const"() <{{{attribute} = dense<{code:#x}> : {old}}}> : () -> {old}\n'
        f'  %1 = "tosa.cast"(%0) : ({old}) -> {new}\n'
        f"  %2 = arith.bitcast %1 : {new} to {bits}\n"
        f"  return %2 : {bits}\n}}\n"
    )
