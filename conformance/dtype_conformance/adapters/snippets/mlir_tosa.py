"""MLIR. The adapter folds the very function that a reproduction shows."""

from dtype_reference.dtypes import lookup_any
from dtype_spec.calls import Values

LANGUAGE = "sh"

TYPES = {
    "bool": "i1",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{"float16": "f16", "bfloat16": "bf16", "float32": "f32"},
    **{"float8_e4m3fn": "f8E4M3FN", "float8_e5m2": "f8E5M2"},
}


def function(source: str, target: str, code: int, library: str) -> str:
    """A cast of one constant. `library` is such as "MLIR 19.1.7"."""
    old, new = f"tensor<{TYPES[source]}>", f"tensor<{TYPES[target]}>"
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


def cast(args: Values) -> str:
    codes = dict.fromkeys(args["codes"].tolist())
    text = "".join(function(args["source"], args["target"], c, args["library"]) for c in codes)
    return f"${{MLIR_OPT:-mlir-opt}} --canonicalize <<'END'\n{text}END"
