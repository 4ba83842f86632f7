"""A block format in words, and a drawing of one of ggml's blocks."""

import numpy as np

from dtype_conformance.area import Explanations
from dtype_conformance.areas.blocks.fields import is_a_whole_field, named_numbers, place_of
from dtype_conformance.areas.blocks.formats import block_size, code_count, levels
from dtype_conformance.display.console import Console
from dtype_reference.blocks.encoding import recipes_of
from dtype_reference.dtypes import block_of, lookup_any
from dtype_reference.formats.ggml_numbers import (
    Listed,
    Numbers,
    Part,
    Trits,
    Words,
    codes_in_a_block,
    numbers_to_a_code,
)
from dtype_reference.formats.ggml_structs import Struct, block_bytes, field_start
from dtype_reference.ggml.encoding import ENCODERS
from dtype_reference.ggml.fields import values_of
from dtype_spec.dtypes import later_dtypes
from dtype_spec.model import Spec

_MOST_VALUES = 16


def block_summary(dtype: str) -> str:
    if struct := lookup_any(dtype).struct:
        sizes = f"{block_size(dtype)} elements in {block_bytes(struct)} bytes"
        return f"a type of ggml's, with {sizes}"
    block = block_of(dtype)
    summary = f"blocks of {block.size} {block.element} codes with a {block.scale} scale"
    if block.has_tensor_scale:
        summary += ", and a float32 for the tensor"
    return summary


def print_block_dtype(console: Console, spec: Spec, dtype: str) -> None:
    console.line((dtype, "bold"), f": {block_summary(dtype)}")
    if struct := lookup_any(dtype).struct:
        console.line()
        for line in _drawing(struct):
            console.line(f"  {line}")
        console.line()
        console.rows([*_struct_facts(struct), *_how_it_is_checked(dtype)])
        return
    formula = "element * scale"
    if block_of(dtype).has_tensor_scale:
        formula += " * tensor scale"
    console.rows(
        [
            ("value", formula),
            ("elements", _values(levels(dtype).tolist())),
            ("recipes", ", ".join(recipes_of(dtype))),
        ]
    )
    for profile in spec.profiles.values():
        recipes = profile.permitted("block_encode", {"dtype": dtype})["recipe"]
        is_pinned = f"{profile.name}/recipe" in profile.rules
        if is_pinned and dtype not in profile.missing_dtypes:
            console.rows([("profile", f"{profile.name} pins the recipe {recipes[0]}")])


def _drawing(struct: Struct) -> list[str]:
    """A box for each field, under the byte at which it starts. A longer field is drawn wider."""
    starts, boxes, border = "", "", ""
    for name, size in struct.fields.items():
        label = f"{name}[{size}]" if size > 2 else name
        width = len(label) + 3 + size // 6
        starts += f"{field_start(struct, name):<{width}}"
        boxes += f"| {label:<{width - 2}}"
        border += "+".ljust(width, "-")
    return [
        f"byte {starts}{block_bytes(struct)}",
        f"     {border}+",
        f"     {boxes}|",
        f"     {border}+",
    ]


def _struct_facts(struct: Struct) -> list[tuple[str, str]]:
    rows = [("value", _formula(struct))]
    for name, numbers in named_numbers(struct).items():
        rows.append((name, f"one for {_share(struct, numbers)}: {_meaning(numbers)}"))
        for index in _examples(numbers):
            noun = "code" if numbers.codebook else "number"
            rows.append(("", f"  {noun} {index} is in {place_of(struct, numbers, index)}"))
    return rows


def _how_it_is_checked(dtype: str) -> list[tuple[str, str]]:
    encoding = "bit for bit under profile ggml" if dtype in ENCODERS else "by conditions only"
    rows = [("encoding", f"judged {encoding}")]
    if dtype in later_dtypes():
        rows.append(("checked", "under profile ggml-all, or if an adapter lists it in DTYPES"))
    return rows


def _formula(struct: Struct) -> str:
    names = {numbers: name for name, numbers in named_numbers(struct).items()}
    formula = "(quant + delta)" if struct.deltas else "quant"
    if struct.signs:
        formula += " * sign"
    for numbers in struct.scales:
        formula += f" * {names[numbers]}"
    for sign, factors in ("+", struct.added), ("-", struct.subtracted):
        if factors:
            formula += f" {sign} " + " * ".join(names[numbers] for numbers in factors)
    return formula


def _share(struct: Struct, numbers: Numbers) -> str:
    """The part of a block that one of these numbers covers."""
    if numbers.length == 1:
        return "the block"
    covered = struct.quants.length // numbers.length
    return "each element" if covered == 1 else f"{covered} elements"


def _meaning(numbers: Numbers) -> str:
    if numbers.dtype.startswith("float"):
        return f"a {numbers.dtype}"
    values = values_of(numbers, np.arange(code_count(numbers)))
    if not numbers.codebook:
        return _values(values.tolist())
    entries = f"a codebook of {len(numbers.codebook):,} entries"
    listed = ", ".join(f"{value:g}" for value in np.unique(values))
    return f"{listed}. One code gives {numbers_to_a_code(numbers)} of them, from {entries}"


def _values(values: list[float]) -> str:
    is_counting = values == list(range(int(values[0]), int(values[-1]) + 1))
    if is_counting or len(values) > _MOST_VALUES:
        return f"from {min(values):.6g} to {max(values):.6g}"
    return ", ".join(f"{value:.4g}" for value in values)


def _examples(numbers: Numbers) -> list[int]:
    """Which codes to place: the first two, the last, and each at which a pattern turns."""
    if is_a_whole_field(numbers):
        return []
    count = codes_in_a_block(numbers)
    turns = {_turn(part, count) for part in (*numbers.parts, *numbers.trits[:1])}
    return sorted(index for index in {0, 1, count - 1} | turns if index < count)


def _turn(part: Part | Trits, count: int) -> int:
    if isinstance(part, Listed):
        return count // 2
    return len(part.shifts) if isinstance(part, Words) else part.stride


EXPLANATIONS = Explanations(("block",), block_summary, print_block_dtype)
