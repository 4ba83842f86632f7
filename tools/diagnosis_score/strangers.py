"""Faults that the diagnosis has no name for, from every area, each with one operation."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle

import numpy as np
from tools.diagnosis_score.limits import OutOfTime, limited_time
from tools.diagnosis_score.planted import DTYPES, SPEC, Change, Planted, mutmut_changes

from dtype_conformance.planning.checks import Check, case_check
from dtype_mutations.kernel import changes
from dtype_mutations.kernel.changes import Axis
from dtype_mutations.worker import mutant_adapter
from dtype_reference.dtypes import Array
from dtype_spec.calls import Values
from dtype_spec.errors import NoVerdictError
from dtype_spec.operations import AREA_OF, OPERATIONS

# The area whose cases reach each part of the reference.
_AREAS = {
    "arithmetic/": "arithmetic",
    "bitsandbytes": "bitsandbytes",
    "blocks/": "blocks",
    "casts/casting": "casts",
    "casts/rounding": "casts",
    "casts/stochastic": "stochastic",
    "casts/views": "views",
    "dlpack/": "dlpack",
    "files/": "files",
    "ggml/": "blocks",
    "groups/": "groups",
    "integer_matmuls/": "integer_matmul",
    "layouts/": "layouts",
    "matmul/": "matmul",
    "odt/conversion": "quantization",
    "quantization/per_axis": "tensors",
    "quantization/per_tensor": "quantization",
    "storage/": "storage",
}
# Operations on arrays that have one right answer, with the result to change and a dtype or two.
_KERNELS = [
    ("cast", "codes", {"float32", "bfloat16"}),
    ("cast_view", "codes", {"float32", "bfloat16"}),
    ("pack", "data", {"uint4"}),
    ("unpack", "values", {"uint4"}),
    ("quantize", "values", {"int8"}),
    ("dequantize", "reals", {"int8"}),
    ("quantize_tensor", "values", {"int4"}),
    ("dequantize_tensor", "reals", {"int8"}),
    ("block_decode", "reals", {"mxfp4"}),
    ("ggml_decode", "reals", {"ggml_q4_0"}),
    ("gptq_dequantize", "reals", set()),
    ("unpack_layout", "values", set()),
    ("bnb_dequantize", "reals", set()),
    ("group_decode", "reals", {"uint4"}),
    ("elementwise", "codes", {"bfloat16"}),
    ("quantized_matmul", "product", {"uint4"}),
    ("integer_matmul", "sums", {"int8"}),
    ("load_tensor", "data", set()),
    ("dlpack_import", "codes", {"float32"}),
]


def wrong_answers(seed: int) -> Iterator[Planted]:
    """mutmut's mutants that give a case a wrong result, from each part of the reference in turn."""
    by_part: dict[str, list[Change]] = defaultdict(list)
    for change in mutmut_changes():
        by_part[next((part for part in _AREAS if change.file.startswith(part)), "")].append(change)
    # Each part is shuffled alone, so that a change to one leaves the sample of the others.
    for part, own in by_part.items():
        random.Random(f"{seed} {part}").shuffle(own)
    for part in cycle(_AREAS):
        cases = [
            case_check(SPEC, case_id)
            for case_id, case in SPEC.cases.items()
            if AREA_OF[case.outline[0].op] == _AREAS[part] and not SPEC.rules[case.rule].open
        ]
        while by_part[part]:
            change = by_part[part].pop()
            try:
                with limited_time():
                    check = _failed_case(change, cases)
            except (OutOfTime, IndexError):  # as from an exception that cannot be shown
                continue
            if check:
                dtypes = frozenset(check.dtypes) | (DTYPES & {"float32", "int8", "mxfp4"})
                profile = check.rule.profiles[0]
                yield Planted(
                    change.name, change.sources(), (), profile, frozenset(check.ops), dtypes
                )
                break


def _failed_case(change: Change, cases: list[Check]) -> Check | None:
    """The first with a wrong result, unless the mutant raises or refuses before that."""
    try:
        adapter = mutant_adapter(change.sources())
    except NoVerdictError:
        return None
    for check in cases:
        for step in map(SPEC.profiles[check.rule.profiles[0]].as_usual, check.steps()):
            answer = adapter.answer(step.call)
            if (
                not OPERATIONS[step.call.op].is_random
                and check.expectation(step).wrong(answer).any()
            ):
                return check if answer.status == "result" else None
    return None


def held_out(seed: int) -> Iterator[Planted]:
    """Faults of a kernel's loops, in sizes and kinds that `dtypeproof mutate` does not plant."""
    draw = random.Random(seed)
    kinds = _kinds()
    for (op, part, dtypes), words in zip(
        cycle(_KERNELS), cycle(draw.sample(list(kinds), len(kinds)))
    ):
        is_shaped = getattr(OPERATIONS[op].results[0].type, "shaped", False)
        axis: Axis = draw.choice(["rows", "columns"]) if is_shaped else "flat"
        size = draw.choice([6, 12, 24, 48, 96])
        change = partial(_changed, part, axis, partial(kinds[words], size))
        name = f"{op}, along {axis}: {words.format(size)}"
        yield Planted(name, {}, (), "standard", frozenset([op]), frozenset(dtypes), change)


def _kinds() -> dict[str, Callable[[int, Array], Array]]:
    def index(array: Array) -> Array:
        return np.arange(len(array))

    def zero(array: Array, flags: Array) -> Array:
        array[flags] = 0
        return array

    def taken(array: Array, sources: Array) -> Array:
        return array.take(sources, axis=0, mode="clip")

    return {
        "the tail after a whole {} is lost": changes.with_tail_lost,
        "an index wraps round at {}": changes.wrapped,
        "nothing is written from {} on": lambda size, a: zero(a, index(a) >= size),
        "only the first {} of each 128 are written": lambda n, a: zero(a, index(a) % 128 >= n),
        "the last is never written": lambda _, a: zero(a, index(a) == len(a) - 1),
        "the odd ones repeat the even ones": lambda _, a: taken(a, index(a) & ~1),
        "all are read one place late": lambda _, a: taken(a, index(a) + 1),
        "the halves of each 32 are swapped": lambda _, a: taken(a, index(a) ^ 16),
        "each tile of {} repeats its first": lambda n, a: taken(a, index(a) // n * n),
        "the tail after a whole {} is one bit off": changes.with_tail_a_bit_off,
    }


def _changed(part: str, axis: Axis, change: Callable[[Array], Array], result: Values) -> Values:
    value = result[part]
    if not changes.length_along(value, axis):
        return result
    return result | {part: changes.put_back(change(changes.along(value, axis)), value, axis)}
