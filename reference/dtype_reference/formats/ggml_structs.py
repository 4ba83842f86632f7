"""ggml's block types, as the structs of its src/ggml-common.h at d99724f.

A block is a struct of fields. Spread over those fields are a few kinds of number: a quant for each
element, and scales that the whole block or a part of it shares. An element's value is

    quant * each of `scales`  +  the product of `added`  -  the product of `subtracted`
"""

from collections.abc import Mapping
from typing import NamedTuple


class Packed(NamedTuple):
    """Runs of bits that fill `stride` bytes side by side, low bits first, and then the next.

    With width 4 and stride 16, runs 0 to 15 are the low nibbles of 16 bytes, and runs 16 to 31
    their high nibbles. With stride 1, the runs simply follow one another.
    """

    field: str
    width: int
    stride: int = 1
    first: int = 0  # the runs before this one belong to another number


class Listed(NamedTuple):
    """Runs of bits that follow no pattern."""

    field: str
    width: int
    bytes: tuple[int, ...]  # the byte of each run
    shifts: tuple[int, ...]  # and its lowest bit


class Trits(NamedTuple):
    """`stride` bytes, each of which is a fraction of 256 with up to five digits in base 3.

    The first digits of all these bytes come first, then their second digits, and so on.
    """

    field: str
    start: int
    stride: int
    digits: int


class Numbers(NamedTuple):
    """`length` numbers of one kind, each of which covers an equal share of the block."""

    length: int
    parts: tuple[Packed | Listed, ...] = ()  # the bits of each code, the lowest first
    trits: tuple[Trits, ...] = ()  # or else, where its one digit is
    dtype: str = "uint8"  # what the code is read as
    zero: int = 0  # is then subtracted
    table: tuple[float, ...] = ()  # or else, what each code stands for


class Struct(NamedTuple):
    fields: Mapping[str, int]  # the bytes of each, in order
    quants: Numbers
    scales: tuple[Numbers, ...]
    added: tuple[Numbers, ...] = ()
    subtracted: tuple[Numbers, ...] = ()


def block_bytes(struct: Struct) -> int:
    return sum(struct.fields.values())


def code_bits(numbers: Numbers) -> int:
    """The width of one code. A trit counts as two bits."""
    return 2 if numbers.trits else sum(part.width for part in numbers.parts)


def field_start(struct: Struct, field: str) -> int:
    place = list(struct.fields).index(field)
    return sum(list(struct.fields.values())[:place])


_D, _M, _DMIN = (Numbers(1, (Packed(name, 16),), dtype="float16") for name in ("d", "m", "dmin"))

# Unlike the OCP's E2M1, this has no -0. Unlike its E8M0 and E4M3, these have no NaN and no sign.
_E2M1 = 0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6
_E8M0 = tuple(2.0 ** (code - 127) for code in range(256))
_SUBNORMAL_E4M3 = tuple(mantissa * 2.0**-9 for mantissa in range(8))
_NORMAL_E4M3 = tuple((8 + mantissa) * 2.0**e for e in range(-9, 6) for mantissa in range(8))
_UE4M3 = *_SUBNORMAL_E4M3, *_NORMAL_E4M3[:-1], 0, *_SUBNORMAL_E4M3, *_NORMAL_E4M3
_IQ4_NL = -127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113

# Eight scales and eight minimums of 6 bits share 12 bytes (get_scale_min_k4).
_K_SCALES = Numbers(
    8,
    (
        Listed("scales", 4, bytes=(0, 1, 2, 3, 8, 9, 10, 11), shifts=(0, 0, 0, 0, 0, 0, 0, 0)),
        Listed("scales", 2, bytes=(0, 1, 2, 3, 0, 1, 2, 3), shifts=(4, 4, 4, 4, 6, 6, 6, 6)),
    ),
)
_K_MINIMUMS = Numbers(
    8,
    (
        Listed("scales", 4, bytes=(4, 5, 6, 7, 8, 9, 10, 11), shifts=(0, 0, 0, 0, 4, 4, 4, 4)),
        Listed("scales", 2, bytes=(4, 5, 6, 7, 4, 5, 6, 7), shifts=(4, 4, 4, 4, 6, 6, 6, 6)),
    ),
)

STRUCTS = {
    "ggml_q4_0": Struct(
        fields={"d": 2, "qs": 16},
        quants=Numbers(32, (Packed("qs", 4, stride=16),), zero=8),
        scales=(_D,),
    ),
    "ggml_q4_1": Struct(
        fields={"d": 2, "m": 2, "qs": 16},
        quants=Numbers(32, (Packed("qs", 4, stride=16),)),
        scales=(_D,),
        added=(_M,),
    ),
    "ggml_q5_0": Struct(
        fields={"d": 2, "qh": 4, "qs": 16},
        quants=Numbers(32, (Packed("qs", 4, stride=16), Packed("qh", 1)), zero=16),
        scales=(_D,),
    ),
    "ggml_q5_1": Struct(
        fields={"d": 2, "m": 2, "qh": 4, "qs": 16},
        quants=Numbers(32, (Packed("qs", 4, stride=16), Packed("qh", 1))),
        scales=(_D,),
        added=(_M,),
    ),
    "ggml_q8_0": Struct(
        fields={"d": 2, "qs": 32},
        quants=Numbers(32, (Packed("qs", 8),), dtype="int8"),
        scales=(_D,),
    ),
    # Only dot products use this type, and no file holds it, so only its size is checked.
    "ggml_q8_1": Struct(
        fields={"d": 2, "s": 2, "qs": 32},
        quants=Numbers(32, (Packed("qs", 8),), dtype="int8"),
        scales=(_D,),
    ),
    "ggml_q2_k": Struct(
        fields={"scales": 16, "qs": 64, "d": 2, "dmin": 2},
        quants=Numbers(256, (Packed("qs", 2, stride=32),)),
        scales=(_D, Numbers(16, (Packed("scales", 4, stride=16),))),
        subtracted=(_DMIN, Numbers(16, (Packed("scales", 4, stride=16, first=16),))),
    ),
    "ggml_q3_k": Struct(
        fields={"hmask": 32, "qs": 64, "scales": 12, "d": 2},
        quants=Numbers(256, (Packed("qs", 2, stride=32), Packed("hmask", 1, stride=32)), zero=4),
        scales=(
            _D,
            Numbers(
                16,
                (Packed("scales", 4, stride=8), Packed("scales", 2, stride=4, first=32)),
                zero=32,
            ),
        ),
    ),
    "ggml_q4_k": Struct(
        fields={"d": 2, "dmin": 2, "scales": 12, "qs": 128},
        quants=Numbers(256, (Packed("qs", 4, stride=32),)),
        scales=(_D, _K_SCALES),
        subtracted=(_DMIN, _K_MINIMUMS),
    ),
    "ggml_q5_k": Struct(
        fields={"d": 2, "dmin": 2, "scales": 12, "qh": 32, "qs": 128},
        quants=Numbers(256, (Packed("qs", 4, stride=32), Packed("qh", 1, stride=32))),
        scales=(_D, _K_SCALES),
        subtracted=(_DMIN, _K_MINIMUMS),
    ),
    "ggml_q6_k": Struct(
        fields={"ql": 128, "qh": 64, "scales": 16, "d": 2},
        quants=Numbers(256, (Packed("ql", 4, stride=64), Packed("qh", 2, stride=32)), zero=32),
        scales=(_D, Numbers(16, (Packed("scales", 8),), dtype="int8")),
    ),
    "ggml_iq4_nl": Struct(
        fields={"d": 2, "qs": 16},
        quants=Numbers(32, (Packed("qs", 4, stride=16),), table=_IQ4_NL),
        scales=(_D,),
    ),
    "ggml_tq1_0": Struct(
        fields={"qs": 48, "qh": 4, "d": 2},
        quants=Numbers(
            256,
            trits=(
                Trits("qs", start=0, stride=32, digits=5),
                Trits("qs", start=32, stride=16, digits=5),
                Trits("qh", start=0, stride=4, digits=4),
            ),
            zero=1,
        ),
        scales=(_D,),
    ),
    "ggml_tq2_0": Struct(
        fields={"qs": 64, "d": 2},
        quants=Numbers(256, (Packed("qs", 2, stride=32),), zero=1),
        scales=(_D,),
    ),
    "ggml_mxfp4": Struct(
        fields={"e": 1, "qs": 16},
        quants=Numbers(32, (Packed("qs", 4, stride=16),), table=_E2M1),
        scales=(Numbers(1, (Packed("e", 8),), table=_E8M0),),
    ),
    "ggml_nvfp4": Struct(
        fields={"d": 4, "qs": 32},
        quants=Numbers(64, (Packed("qs", 4, stride=8),), table=_E2M1),
        scales=(Numbers(4, (Packed("d", 8),), table=_UE4M3),),
    ),
}
