"""Where the numbers of a ggml block lie, in words."""

from collections.abc import Iterator

import numpy as np

from dtype_reference.dtypes import Array
from dtype_reference.formats.ggml_structs import Numbers, Struct, field_start
from dtype_reference.ggml.fields import read_codes, run_starts, trit_places, values_of


def named_numbers(struct: Struct) -> dict[str, Numbers]:
    """Each kind of number by its name. A block's main scale or minimum has its field's."""
    named = {"quant": struct.quants}
    for noun, factors in ("scale", struct.scales), ("minimum", struct.added + struct.subtracted):
        for place, numbers in enumerate(factors):
            name = numbers.parts[0].field if place == 0 else noun
            named[name] = numbers
    return named


def byte_name(struct: Struct, byte: int) -> str:
    field = [name for name in struct.fields if field_start(struct, name) <= byte][-1]
    return f"{field}[{byte - field_start(struct, field)}]"


def place_of(struct: Struct, numbers: Numbers, index: int) -> str:
    """Such as "bits 4-7 of qs[3], then bit 1 of qh[2]", from the lowest bits of the code up."""
    if numbers.trits:
        bytes_, digits = trit_places(struct, numbers)
        return f"digit {digits[index]} of {byte_name(struct, bytes_[index])}"
    return ", then ".join(_runs(struct, numbers, index))


def element_in_words(struct: Struct, block: Array, element: int) -> str:
    """Each number that an element is made from, with its value in this block and its place."""
    parts = []
    for name, numbers in named_numbers(struct).items():
        index = element * numbers.length // struct.quants.length
        value = values_of(numbers, read_codes(struct, numbers, block[np.newaxis]))[0, index]
        place = "" if numbers.length == 1 else f" ({place_of(struct, numbers, index)})"
        parts.append(f"{name} {value:.6g}{place}")
    return ", ".join(parts)


def _runs(struct: Struct, numbers: Numbers, index: int) -> Iterator[str]:
    for part in numbers.parts:
        byte, bit = divmod(int(run_starts(struct, numbers, part)[index]), 8)
        if part.width > 8:
            yield part.field
        elif part.width == 8:
            yield byte_name(struct, byte)
        elif part.width == 1:
            yield f"bit {bit} of {byte_name(struct, byte)}"
        else:
            yield f"bits {bit}-{bit + part.width - 1} of {byte_name(struct, byte)}"
