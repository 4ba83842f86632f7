"""A block format in words, and a drawing of one of ggml's blocks."""

import numpy as np

from dtype_conformance.area import Explanations
from dtype_conformance.areas.blocks.fields import named_numbers, place_of
from dtype_conformance.areas.blocks.formats import block_size, code_count, levels
from dtype_conformance.display.console import Console
from dtype_reference.blocks.encoding import recipes_of
from dtype_reference.dtypes import block_of, lookup_any
from dtype_reference.formats.ggml_structs import Listed, Numbers, Struct, block_bytes, field_start
from dtype_reference.ggml.encoding import ENCODERS
from dtype_reference.ggml.fields import values_of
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
        console.rows(_struct_facts(struct))
        encoding = "bit for bit under profile ggml" if dtype in ENCODERS else "by conditions only"
        console.rows([("encoding", f"judged {encoding}")])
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
            rows.append(("", f"  number {index} is in {place_of(struct, numbers, index)}"))
    return rows


def _formula(struct: Struct) -> str:
    names = {numbers: name for name, numbers in named_numbers(struct).items()}
    formula = " * ".join(names[numbers] for numbers in (struct.quants, *struct.scales))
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
    if numbers.dtype == "float16":
        return "a float16"
    return _values(values_of(numbers, np.arange(code_count(numbers))).tolist())


def _values(values: list[float]) -> str:
    is_counting = values == list(range(int(values[0]), int(values[-1]) + 1))
    if is_counting or len(values) > _MOST_VALUES:
        return f"from {min(values):.6g} to {max(values):.6g}"
    return ", ".join(f"{value:.4g}" for value in values)


def _examples(numbers: Numbers) -> list[int]:
    """Which numbers to place: the first two, the last, and each at which a pattern turns."""
    if numbers.length == 1:
        return []
    turns = {
        numbers.length // 2 if isinstance(part, Listed) else part.stride
        for part in (*numbers.parts, *numbers.trits[:1])
    }
    return sorted({0, 1, numbers.length - 1} | {turn for turn in turns if turn < numbers.length})


EXPLANATIONS = Explanations(("block",), block_summary, print_block_dtype)
