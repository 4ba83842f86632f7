"""Measure what a kernel has chosen, for the report."""

from collections.abc import Iterator
from itertools import product

from dtype_conformance.area import Ask, Conventions
from dtype_conformance.areas.matmul import operands, probes
from dtype_conformance.areas.matmul.weights import with_random_weights
from dtype_reference.dtypes import Array, lookup_any
from dtype_reference.quantization.per_axis import REAL_DTYPES
from dtype_spec.calls import Call, Values
from dtype_spec.operations import OPERATIONS

_BLOCK_SIZES = 128, 32, 64, 0
_WORDS = {
    "float16": "rounded to float16",
    "bfloat16": "rounded to bfloat16",
    "int8-symmetric": "quantised to int8, symmetric",
    "int8-minmax": "quantised to int8, min-max",
    "other": "rounded in no known way",
}


def _candidates(bare: Call) -> Iterator[Values]:
    """Calls of each kind that a kernel may be limited to, the commonest first."""
    real_dtypes = REAL_DTYPES if "real_dtype" in bare.args else [""]
    is_quantized = bare.op == "quantized_matmul"
    is_unsigned = lookup_any(operands.weight_dtype(bare.args)).kind == "unsigned"
    for real_dtype, block_size in product(real_dtypes, _BLOCK_SIZES if is_quantized else [0]):
        args = bare.args | ({"real_dtype": real_dtype} if real_dtype else {})
        args |= {"block_size": block_size} if is_quantized else {}
        yield with_random_weights(args, ["midpoint"] if is_unsigned else [], probes.SHAPE, "probe")


def _measure(bare: Call, ask: Ask) -> dict[str, str] | None:
    def answer_to(args: Values) -> Array | None:
        got = ask(Call(bare.op, args)).result.get("product")
        return got if got is not None and got.shape == probes.SHAPE[:2] else None

    dtypes = OPERATIONS[bare.op].dtypes(bare.args)
    if any(lookup_any(dtype).bits > operands.MOST_BITS for dtype in dtypes):
        return None
    for candidate in _candidates(bare):
        args = probes.accumulator_probe(candidate)
        if (got := answer_to(args)) is not None:
            break
    else:
        return None
    subject = " by ".join(dtypes)
    found = {f"{subject} accumulator": probes.accumulator_in_words(args, got)}
    args = probes.activation_probe(candidate) if "dtype" in args else {}
    if args and (got := answer_to(args)) is not None:
        choice = probes.read_activations(args, got)["activations"]
        found[f"{subject} activations"] = _WORDS.get(choice, choice)
    return {name: words for name, words in found.items() if words}


CONVENTIONS = Conventions(measure=_measure)
