"""MLIR's folder for `tosa.cast`, and its lowering of `tosa.rescale`.

Both go through the `mlir-opt` on PATH, or the one that MLIR_OPT names.
"""

import os
import re
import shutil
import subprocess
from collections import defaultdict
from typing import Any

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
_ROUNDING_MODES = {"once": "SINGLE_ROUND", "twice": "DOUBLE_ROUND"}
# A rescaling has no folder. These lower it to integer arithmetic, and fold that.
_LOWERING = (
    "--pass-pipeline=builtin.module(func.func(tosa-to-linalg,tosa-to-arith{include-apply-rescale},"
    "linalg-inline-scalar-operands,canonicalize))"
)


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
_rescaled: dict[object, dict[int, int]] = defaultdict(dict)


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


def rescale(
    target: str, sums: Array, multiplier: int, shift: int, zero_point: int, requantization: str
) -> Array:
    if target not in _TYPES or requantization not in _ROUNDING_MODES:
        raise NotImplementedError("TOSA has no such type or rounding mode")
    scaling = target, multiplier, shift, zero_point, requantization
    known = _rescaled[scaling]
    distinct, places = np.unique(sums, return_inverse=True)
    if new := sorted(set(distinct.tolist()) - known.keys()):
        text = "".join(_rescaling(LIBRARY, number, *scaling) for number in new)
        output = _run(_LOWERING, *_FOR_SPEED, text=text)
        constants = re.findall(r"linalg.yield %c(-?\d+)_i", output)
        if len(constants) != len(new):
            raise NotImplementedError("it does not fold this rescaling")
        known.update(zip(new, map(int, constants), strict=True))
    return np.array([known[number] for number in distinct.tolist()], np.int64)[places]


def as_shell_command(library: str, **args: Any) -> str:
    """The reproduction of a cast or of a rescaling."""
    if "sums" in args:
        sums = dict.fromkeys(args.pop("sums").tolist())
        text = "".join(_rescaling(library, number, **args) for number in sums)
        return f"${{MLIR_OPT:-mlir-opt}} '{_LOWERING}' <<'END'\n{text}END"
    codes = dict.fromkeys(args["codes"].tolist())
    text = "".join(_function(library, args["source"], args["target"], code) for code in codes)
    return f"${{MLIR_OPT:-mlir-opt}} --canonicalize <<'END'\n{text}END"


def _function(library: str, source: str, target: str, code: int) -> str:
    """A cast of one constant. `library` is such as "MLIR 19.1.7"."""
    old, new = f"tensor<{_TYPES[source]}>", f"tensor<{_TYPES[target]}>"
    # MLIR prints a float in decimal. As an integer it prints the bits.
    bits = new if target == "bool" else f"tensor<i{lookup_any(target).bits}>"
    attribute = "values" if _has_tosa_1(library) else "value"
    return (
        f"func.func @f{code}() -> {bits} {{\n"
        f'  %0 = "tosa.const"() <{{{attribute} = dense<{code:#x}> : {old}}}> : () -> {old}\n'
        f'  %1 = "tosa.cast"(%0) : ({old}) -> {new}\n'
        f"  %2 = arith.bitcast %1 : {new} to {bits}\n"
        f"  return %2 : {bits}\n}}\n"
    )


def _rescaling(
    library: str,
    number: int,
    target: str,
    multiplier: int,
    shift: int,
    zero_point: int,
    requantization: str,
) -> str:
    """A rescaling of one constant. Before TOSA 1.0 its parameters were attributes."""
    item = _TYPES[target]
    constants = {"%x": (number, "i32")}
    if _has_tosa_1(library):
        constants |= {"%m": (multiplier, "1xi32"), "%s": (shift, "1xi8")}
        constants |= {"%xz": (0, "1xi32"), "%yz": (zero_point, f"1x{item}")}
        mode = _ROUNDING_MODES[requantization]
        attributes = f"rounding_mode = {mode}, input_unsigned = false, output_unsigned = false"
    else:
        attributes = (
            f"multiplier = array<i32: {multiplier}>, shift = array<i8: {shift}>, "
            f"input_zp = 0 : i32, output_zp = {zero_point} : i32, "
            f"double_round = {'true' if requantization == 'twice' else 'false'}"
        )
    types = ", ".join(f"tensor<{own}>" for _, own in constants.values())
    lines = [
        f"{name} = arith.constant dense<{value}> : tensor<{own}>"
        for name, (value, own) in constants.items()
    ]
    lines += [
        f"%y = tosa.rescale {', '.join(constants)} {{scale32 = true, per_channel = false, "
        f"{attributes}}} : ({types}) -> tensor<{item}>",
        f"return %y : tensor<{item}>",
    ]
    body = "".join(f"  {line}\n" for line in lines)
    return f"func.func @f{number % 2**32}() -> tensor<{item}> {{\n{body}}}\n"


def _has_tosa_1(library: str) -> bool:
    return int(library.split()[1].partition(".")[0]) >= 21
