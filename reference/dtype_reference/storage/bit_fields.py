"""Bit fields of one byte. A field is the bits [start, end), counted from the least significant."""

from dtype_reference.dtypes import whole_number


def field_mask(start: int, end: int) -> int:
    """A byte with the field's bits set."""
    if not 0 <= whole_number(start) <= whole_number(end) <= 8:
        raise ValueError(f"[{start}, {end}) is not a field of a byte")
    return (1 << end) - (1 << start)


def field_value(byte: int, start: int, end: int) -> int:
    """The number that the field holds."""
    byte = whole_number(byte)
    return (byte & field_mask(start, end)) >> start
