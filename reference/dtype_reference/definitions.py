"""Formats that a user defines. Each then goes by its name, as a built-in dtype does.

A name that is defined again takes its new meaning. An error names the key that is to blame.
"""

import re
from typing import get_args

from dtype_reference.dtypes import BUILT_IN, DEFINED, DType, lookup
from dtype_reference.formats.blocks import BlockFormat
from dtype_reference.formats.floats import Format, Specials

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.+-]{0,63}")


def define_float(
    name: str,
    *,
    exponent_bits: int,
    mantissa_bits: int,
    bias: int,
    specials: Specials,
    signed: bool = True,
    subnormals: bool = True,
    zero: bool = True,
) -> None:
    """Define a float of 2 to 32 bits. `formats/floats.py` says what the parameters mean."""
    DEFINED[name] = float_dtype(
        name, exponent_bits, mantissa_bits, bias, specials, signed, subnormals, zero
    )


def define_block(name: str, *, element: str, size: int, scale: str) -> None:
    """Define a format in which each value is an element times the scale of its block."""
    DEFINED[name] = block_dtype(name, element, size, scale)


def float_dtype(
    name: str,
    exponent_bits: int,
    mantissa_bits: int,
    bias: int,
    specials: Specials,
    signed: bool,
    subnormals: bool,
    zero: bool,
) -> DType:
    _require_within("exponent_bits", exponent_bits, 1, 16)
    _require_within("mantissa_bits", mantissa_bits, 0, 31)
    _require_within("bias", bias, -100_000, 100_000)
    if specials not in get_args(Specials):
        raise ValueError(f"`specials` must be one of {', '.join(get_args(Specials))}")
    flushes = zero and not subnormals
    fmt = Format(exponent_bits, mantissa_bits, bias, specials, signed, zero, flushes)
    if not 2 <= fmt.bits <= 32:
        raise ValueError(
            f"`exponent_bits`, `mantissa_bits` and `signed` make a width of {fmt.bits}, "
            "which must be from 2 to 32 bits"
        )
    if subnormals and not zero:
        raise ValueError("`zero = false` leaves no room for subnormals: add `subnormals = false`")
    if specials == "ieee" and not mantissa_bits:
        raise ValueError('`specials = "ieee"` needs a mantissa bit, to tell NaN from infinity')
    if specials == "fnuz" and not signed:
        raise ValueError('`specials = "fnuz"` puts NaN at -0, so it needs `signed = true`')
    if fmt.nan_is_minus_zero and not zero:
        raise ValueError("these `specials` put NaN at -0, so they need `zero = true`")
    least_above_zero = 1 << mantissa_bits if flushes else int(zero)
    if fmt.largest < least_above_zero:
        raise ValueError("with so few `exponent_bits`, `specials` leaves no finite value above 0")
    return DType(_checked_name(name), "float", fmt.bits, fmt)


def block_dtype(name: str, element: str, size: int, scale: str) -> DType:
    _require_within("size", size, 2, 1024)
    elements, scales = _part("element", element), _part("scale", scale)
    if not 2 <= elements.bits <= 8 or not _suits_an_element(elements):
        raise ValueError(
            "`element` must have 2 to 8 bits, and be an intN, or a signed float that has a zero "
            "and whose normal exponents are within -40 to 40"
        )
    if scales.format is None or not _suits_a_scale(scales.format):
        raise ValueError("`scale` must be a float that holds 1, and only values of float32")
    block = BlockFormat(element, size, scale)
    return DType(_checked_name(name), "block", elements.bits, block=block)


def _suits_an_element(dtype: DType) -> bool:
    fmt = dtype.format
    if fmt is None:
        return dtype.name == f"int{dtype.bits}"
    return fmt.signed and fmt.has_zero and fmt.min_exponent >= -40 and fmt.max_exponent <= 40


def _suits_a_scale(fmt: Format) -> bool:
    least_exponent = fmt.min_exponent - fmt.mantissa_bits
    holds_one = fmt.min_exponent <= 0 <= fmt.max_exponent
    return (
        holds_one and fmt.mantissa_bits <= 23 and least_exponent >= -149 and fmt.max_exponent <= 127
    )


def _part(key: str, name: str) -> DType:
    try:
        return lookup(name)
    except ValueError as error:
        raise ValueError(f"`{key}`: {error}") from None


def _require_within(key: str, number: int, low: int, high: int) -> None:
    if type(number) is not int or not low <= number <= high:
        raise ValueError(f"`{key}` must be an integer from {low} to {high}, not {number!r}")


def _checked_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ValueError("a name is a letter, and then up to 63 letters, digits and _ . + -")
    if name.lower() in BUILT_IN:
        raise ValueError(f"the name {name} is taken by a built-in dtype")
    return name
