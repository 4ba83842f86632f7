"""A second opinion on casts, in exact fractions, that shares no code with the reference.

A format is described as its paper does, by field widths and by what its special codes are, and a
cast looks for the two neighbours of a number by bisecting the codes.
"""

import math
from bisect import bisect_right
from fractions import Fraction
from functools import cache
from typing import NamedTuple

NAN = "nan"


class Layout(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    bias: int
    # ieee; fn: all ones is NaN; fnuz: -0 is NaN; none; inf: all ones is infinity; p3109;
    # p3109-finite
    specials: str
    signed: bool = True
    lowest: str = "subnormal"  # what the lowest exponent holds, or else "zeros" or "normal"


LAYOUTS = {
    "float64": Layout(11, 52, 1023, "ieee"),
    "float32": Layout(8, 23, 127, "ieee"),
    "float16": Layout(5, 10, 15, "ieee"),
    "bfloat16": Layout(8, 7, 127, "ieee"),
    "float8_e3m4": Layout(3, 4, 3, "ieee"),
    "float8_e4m3": Layout(4, 3, 7, "ieee"),
    "float8_e4m3fn": Layout(4, 3, 7, "fn"),
    "float8_e4m3fnuz": Layout(4, 3, 8, "fnuz"),
    "float8_e4m3b11fnuz": Layout(4, 3, 11, "fnuz"),
    "float8_e5m2": Layout(5, 2, 15, "ieee"),
    "float8_e5m2fnuz": Layout(5, 2, 16, "fnuz"),
    "float8_e8m0fnu": Layout(8, 0, 127, "fn", signed=False, lowest="normal"),
    "float6_e2m3fn": Layout(2, 3, 1, "none"),
    "float6_e3m2fn": Layout(3, 2, 3, "none"),
    "float4_e2m1fn": Layout(2, 1, 1, "none"),
}


class Number(NamedTuple):
    negative: bool
    magnitude: object  # a Fraction, or math.inf


def layout_of(name):
    """A format goes by its name, or is given as it is."""
    return LAYOUTS.get(name, name)


def magnitudes(name):
    """How many codes there are of one sign."""
    layout = layout_of(name)
    return 2 ** (layout.exponent_bits + layout.fraction_bits)


def code_count(name):
    return magnitudes(name) * (2 if layout_of(name).signed else 1)


def finite_count(name):
    layout = layout_of(name)
    reserved = {"ieee": 2**layout.fraction_bits, "fn": 1, "inf": 1, "p3109": 2 - layout.signed}
    reserved["p3109-finite"] = 1 - layout.signed
    return magnitudes(name) - reserved.get(layout.specials, 0)


def has_infinity(name):
    return layout_of(name).specials in ("ieee", "inf", "p3109")


def has_minus_zero(name):
    layout = layout_of(name)
    return layout.signed and layout.specials not in ("fnuz", "p3109", "p3109-finite")


@cache
def ladder(name, index):
    """The magnitude of the code `index`, as if no code were special and the range had no end."""
    layout = layout_of(name)
    exponent, fraction = divmod(index, 2**layout.fraction_bits)
    fraction = Fraction(fraction, 2**layout.fraction_bits)
    if exponent == 0 and layout.lowest != "normal":
        return fraction * Fraction(2) ** (1 - layout.bias)
    return (1 + fraction) * Fraction(2) ** (exponent - layout.bias)


def value(name, code):
    """What a code of any dtype stands for: a Number, or NAN."""
    if name == "bool":
        return Number(False, Fraction(code != 0))
    if isinstance(layout_of(name), str):
        bits = int(name.removeprefix("u").removeprefix("int"))
        integer = code - 2**bits if name[0] == "i" and 2 * code >= 2**bits else code
        return Number(integer < 0, Fraction(abs(integer)))
    negative, index = divmod(code, magnitudes(name))
    if has_infinity(name) and index == finite_count(name):
        return Number(bool(negative), math.inf)
    if index >= finite_count(name) or (negative and index == 0 and not has_minus_zero(name)):
        return NAN
    if layout_of(name).lowest == "zeros" and index < 2 ** layout_of(name).fraction_bits:
        index = 0
    return Number(bool(negative), ladder(name, index))


def _goes_outward(rounding, negative, inner_is_even, inner_gap, outer_gap):
    if inner_gap == 0:
        return False
    if rounding.startswith("nearest") and inner_gap != outer_gap:
        return outer_gap < inner_gap
    return {
        "nearest-even": not inner_is_even,
        "nearest-away": True,
        "toward-zero": False,
        "up": not negative,
        "down": negative,
    }[rounding]


def to_float(number, name, rounding="nearest-even", saturate=False, flush=False):
    """The value that a number becomes. It must not lie under the range of the format."""
    if number == NAN:
        return NAN
    layout, top = layout_of(name), finite_count(name)
    negative, magnitude = number
    index = _inner_neighbour(name, magnitude)
    if index < top:
        gaps = magnitude - ladder(name, index), ladder(name, index + 1) - magnitude
        index += _goes_outward(rounding, negative, index % 2 == 0, *gaps)
    if index == top:
        inward = rounding in ("toward-zero", "up" if negative else "down") and magnitude != math.inf
        if not (saturate or inward or layout.specials in ("none", "p3109-finite")):
            return Number(negative, math.inf) if has_infinity(name) else NAN
        index -= 1
    flushes = layout.lowest == "zeros" or (flush and layout.lowest == "subnormal")
    if flushes and index < 2**layout.fraction_bits:
        index = 0
    return Number(negative and (index > 0 or has_minus_zero(name)), ladder(name, index))


@cache
def _inner_neighbour(name, magnitude):
    rungs = range(finite_count(name) + 1)
    return bisect_right(rungs, magnitude, key=lambda index: ladder(name, index)) - 1


def to_integer(number, name, rounding, saturate):
    """The code that a finite number becomes."""
    negative, magnitude = number
    whole = math.floor(magnitude)
    gaps = magnitude - whole, whole + 1 - magnitude
    whole += _goes_outward(rounding, negative, whole % 2 == 0, *gaps)
    size = 2 ** int(name.removeprefix("u").removeprefix("int"))
    least = -size // 2 if name[0] == "i" else 0
    integer = -whole if negative else whole
    return (min(max(integer, least), least + size - 1) if saturate else integer) % size
