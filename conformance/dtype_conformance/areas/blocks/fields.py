"""Where the numbers of a ggml block lie, in words."""

from collections.abc import Iterator

import numpy as np

from dtype_reference.dtypes import Array
from dtype_reference.formats.ggml_numbers import Numbers, codes_in_a_block
from dtype_reference.formats.ggml_structs import Struct, field_start
from dtype_reference.ggml.fields import read_codes, run_starts, trit_places, values_of
from dtype_reference.storage.sizes import whole_bytes


def named_numbers(struct: Struct) -> dict[str, Numbers]:
    """Each kind of number by its name. One that the whole block shares has its field's."""
    named = {"quant": struct.quants}
    for noun, factors in ("scale", struct.scales), ("minimum", struct.added + struct.subtracted):
        for place, numbers in enumerate(factors):
            name = _field_name(numbers) if place == 0 else noun
            named[name] = numbers
    if struct.signs:
        named["sign"] = struct.signs
    if struct.deltas:
        named["delta"] = struct.deltas
    return named


def is_a_whole_field(numbers: Numbers) -> bool:
    """Whether its name says all that there is to say of its place."""
    return numbers.length == 1 and len(numbers.parts) == 1


def byte_name(struct: Struct, byte: int) -> str:
    field = [name for name in struct.fields if field_start(struct, name) <= byte][-1]
    return f"{field}[{byte - field_start(struct, field)}]"


def place_of(struct: Struct, numbers: Numbers, index: int) -> str:
    """Where a code lies, from its lowest bits up: "bits 4-7 of qs[3], then bit 1 of qh[2]"."""
    if numbers.trits:
        bytes_, digits = trit_places(struct, numbers)
        return f"digit {digits[index]} of {byte_name(struct, bytes_[index])}"
    return ", then ".join(_runs(struct, numbers, index))


def element_in_words(struct: Struct, block: Array, element: int) -> str:
    """Each number that an element is made from, with its value in this block and its place."""
    parts = []
    for name, numbers in named_numbers(struct).items():
        index = element * numbers.length // struct.quants.length
        codes = read_codes(struct, numbers, block[np.newaxis])
        words = f"{name} {values_of(numbers, codes)[0, index]:.6g}"
        code_index = element * codes_in_a_block(numbers) // struct.quants.length
        place = place_of(struct, numbers, code_index)
        if numbers.codebook:
            words += f" (of the code {codes[0, code_index]}, in {place})"
        elif not is_a_whole_field(numbers):
            words += f" ({place})"
        parts.append(words)
    return ", ".join(parts)


def _field_name(numbers: Numbers) -> str:
    """IQ1_M's scale has no field of its own, and ggml's code calls it d as well."""
    return numbers.parts[0].field if len(numbers.parts) == 1 else "d"


def _runs(struct: Struct, numbers: Numbers, index: int) -> Iterator[str]:
    """A code's bits in each byte that holds some."""
    for part in numbers.parts:
        start = int(run_starts(struct, numbers, part)[index])
        end = start + part.width
        for byte in range(start // 8, whole_bytes(end)):
            lowest, highest = max(start - 8 * byte, 0), min(end - 1 - 8 * byte, 7)
            if (lowest, highest) == (0, 7):
                yield byte_name(struct, byte)
            elif lowest == highest:
                yield f"bit {lowest} of {byte_name(struct, byte)}"
            else:
                yield f"bits {lowest}-{highest} of {byte_name(struct, byte)}"
