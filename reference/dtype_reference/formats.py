"""The floating-point formats, as data.

A code is a sign bit, an exponent field and a mantissa field, in that order from the top.
"""

from typing import NamedTuple


class Format(NamedTuple):
    bits: int
    mantissa_bits: int
    bias: int
    largest: int  # the code of the largest finite value; above it lie infinity and the NaNs
    infinity: int | None
    nan: int | None  # the NaN that a cast produces
    sign_bit: int  # as a mask; 0 in an unsigned format
    has_zero: bool = True  # without zero and subnormals, exponent field 0 is an ordinary binade


# fmt: off
FORMATS = {
    #                            bits, mantissa, bias, largest, infinity, NaN, sign
    "float64":            Format(64, 52, 1023, (0x7FF << 52) - 1, 0x7FF << 52, 0xFFF << 51, 2**63),
    "float32":            Format(32, 23, 127, 0x7F7FFFFF, 0x7F800000, 0x7FC00000, 0x80000000),
    "float16":            Format(16, 10, 15, 0x7BFF, 0x7C00, 0x7E00, 0x8000),
    "bfloat16":           Format(16, 7, 127, 0x7F7F, 0x7F80, 0x7FC0, 0x8000),
    "float8_e3m4":        Format(8, 4, 3, 0x6F, 0x70, 0x78, 0x80),
    "float8_e4m3":        Format(8, 3, 7, 0x77, 0x78, 0x7C, 0x80),
    "float8_e4m3fn":      Format(8, 3, 7, 0x7E, None, 0x7F, 0x80),
    "float8_e4m3fnuz":    Format(8, 3, 8, 0x7F, None, 0x80, 0x80),
    "float8_e4m3b11fnuz": Format(8, 3, 11, 0x7F, None, 0x80, 0x80),
    "float8_e5m2":        Format(8, 2, 15, 0x7B, 0x7C, 0x7E, 0x80),
    "float8_e5m2fnuz":    Format(8, 2, 16, 0x7F, None, 0x80, 0x80),
    "float8_e8m0fnu":     Format(8, 0, 127, 0xFE, None, 0xFF, 0, has_zero=False),
    "float6_e2m3fn":      Format(6, 3, 1, 0x1F, None, None, 0x20),
    "float6_e3m2fn":      Format(6, 2, 3, 0x1F, None, None, 0x20),
    "float4_e2m1fn":      Format(4, 1, 1, 0x7, None, None, 0x8),
}
# fmt: on


def min_exponent(fmt: Format) -> int:
    """The smallest normal value is 2 to this power."""
    return 1 - fmt.bias if fmt.has_zero else -fmt.bias


def has_negative_zero(fmt: Format) -> bool:
    """The "fnuz" formats spend that code on their only NaN."""
    return fmt.nan != fmt.sign_bit


def finite_limits(fmt: Format) -> tuple[int, int]:
    """The codes of the least and the greatest finite value."""
    least = fmt.sign_bit | fmt.largest if fmt.sign_bit else 0
    return least, fmt.largest
