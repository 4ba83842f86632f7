"""ggml's block types, as the structs of its src/ggml-common.h at d99724f.

A block is a struct of fields. Spread over those fields are a few kinds of number: a quant for each
element, and scales that the whole block or a part of it shares. An element's value is

    quant * each of `scales`  +  the product of `added`  -  the product of `subtracted`

In the types with a codebook, one code gives the quants of four or eight elements. Each of those
quants is first multiplied by a sign, or has a delta added to it.
"""

from collections.abc import Mapping
from typing import NamedTuple

from dtype_reference.formats import ggml_codebooks as codebooks
from dtype_reference.formats.ggml_numbers import Listed, Numbers, Packed, Trits, Words


class Struct(NamedTuple):
    fields: Mapping[str, int]  # the bytes of each, in order
    quants: Numbers
    scales: tuple[Numbers, ...]
    added: tuple[Numbers, ...] = ()
    subtracted: tuple[Numbers, ...] = ()
    signs: Numbers | None = None
    deltas: Numbers | None = None


def block_bytes(struct: Struct) -> int:
    return sum(struct.fields.values())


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

_IQ2_QUANTS = 8, 25, 43
_IQ2_SCALES = tuple((0.5 + code) / 4 for code in range(16))
_IQ3_XXS_QUANTS = 4, 12, 20, 28, 36, 44, 52, 62
_IQ3_XXS_SCALES = tuple((0.5 + code) / 2 for code in range(16))
_ODD = tuple(2 * code + 1 for code in range(16))
_IQ1_QUANTS, _IQ1_DELTAS = (-1, 0, 1), (0.125, -0.125)
_SIGNS = 1, -1
# Seven bits give eight signs, the lowest bit first. The eighth makes the number of minuses even.
_EVEN_SIGNS = tuple(f"{code:07b}"[::-1] + str(code.bit_count() % 2) for code in range(128))
# IQ1_M has no field for its d, which takes the top four bits of each 16-bit word of `scales`.
_SCATTERED_D = Numbers(
    1,
    tuple(Listed("scales", 4, bytes=(byte,), shifts=(4,)) for byte in (1, 3, 5, 7)),
    dtype="float16",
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

# These came after release 0.2.0, so an implementation meets them only if its user asks.
LATER_STRUCTS = {
    "ggml_q1_0": Struct(
        fields={"d": 2, "qs": 16},
        quants=Numbers(128, (Packed("qs", 1),), table=(-1, 1)),
        scales=(_D,),
    ),
    "ggml_q2_0": Struct(
        fields={"d": 2, "qs": 16},
        quants=Numbers(64, (Packed("qs", 2),), zero=1),
        scales=(_D,),
    ),
    # Only dot products read `bsums`, the sum of each 16 quants.
    "ggml_q8_k": Struct(
        fields={"d": 4, "qs": 256, "bsums": 32},
        quants=Numbers(256, (Packed("qs", 8),), dtype="int8"),
        scales=(Numbers(1, (Packed("d", 32),), dtype="float32"),),
    ),
    "ggml_iq4_xs": Struct(
        fields={"d": 2, "scales_h": 2, "scales_l": 4, "qs": 128},
        quants=Numbers(256, (Packed("qs", 4, stride=16),), table=_IQ4_NL),
        scales=(_D, Numbers(8, (Packed("scales_l", 4), Packed("scales_h", 2)), zero=32)),
    ),
    "ggml_iq3_s": Struct(
        fields={"d": 2, "qs": 64, "qh": 8, "signs": 32, "scales": 4},
        quants=Numbers(
            256, (Packed("qs", 8), Packed("qh", 1)), table=_ODD, codebook=codebooks.IQ3_S
        ),
        signs=Numbers(256, (Packed("signs", 1),), table=_SIGNS),
        scales=(_D, Numbers(8, (Packed("scales", 4),), table=_ODD)),
    ),
    "ggml_iq3_xxs": Struct(
        fields={"d": 2, "qs": 96},
        quants=Numbers(256, (Packed("qs", 8),), table=_IQ3_XXS_QUANTS, codebook=codebooks.IQ3_XXS),
        signs=Numbers(
            256,
            (Words("qs", 7, size=4, shifts=(0, 7, 14, 21), start=64),),
            table=_SIGNS,
            codebook=_EVEN_SIGNS,
        ),
        scales=(
            _D,
            Numbers(8, (Words("qs", 4, size=4, shifts=(28,), start=64),), table=_IQ3_XXS_SCALES),
        ),
    ),
    "ggml_iq2_s": Struct(
        fields={"d": 2, "qs": 64, "qh": 8, "scales": 8},
        quants=Numbers(
            256, (Packed("qs", 8), Packed("qh", 2)), table=_IQ2_QUANTS, codebook=codebooks.IQ2_S
        ),
        signs=Numbers(256, (Packed("qs", 1, first=256),), table=_SIGNS),
        scales=(_D, Numbers(16, (Packed("scales", 4),), table=_IQ2_SCALES)),
    ),
    "ggml_iq2_xs": Struct(
        fields={"d": 2, "qs": 64, "scales": 8},
        quants=Numbers(
            256,
            (Words("qs", 9, size=2, shifts=(0,)),),
            table=_IQ2_QUANTS,
            codebook=codebooks.IQ2_XS,
        ),
        signs=Numbers(
            256, (Words("qs", 7, size=2, shifts=(9,)),), table=_SIGNS, codebook=_EVEN_SIGNS
        ),
        scales=(_D, Numbers(16, (Packed("scales", 4),), table=_IQ2_SCALES)),
    ),
    "ggml_iq2_xxs": Struct(
        fields={"d": 2, "qs": 64},
        quants=Numbers(
            256,
            (Words("qs", 8, size=8, shifts=(0, 8, 16, 24)),),
            table=_IQ2_QUANTS,
            codebook=codebooks.IQ2_XXS,
        ),
        signs=Numbers(
            256,
            (Words("qs", 7, size=8, shifts=(32, 39, 46, 53)),),
            table=_SIGNS,
            codebook=_EVEN_SIGNS,
        ),
        scales=(_D, Numbers(8, (Words("qs", 4, size=8, shifts=(60,)),), table=_IQ2_SCALES)),
    ),
    "ggml_iq1_s": Struct(
        fields={"d": 2, "qs": 32, "qh": 16},
        quants=Numbers(
            256,
            (Packed("qs", 8), Words("qh", 3, size=2, shifts=(0, 3, 6, 9))),
            table=_IQ1_QUANTS,
            codebook=codebooks.IQ1,
        ),
        deltas=Numbers(8, (Words("qh", 1, size=2, shifts=(15,)),), table=_IQ1_DELTAS),
        scales=(_D, Numbers(8, (Words("qh", 3, size=2, shifts=(12,)),), table=_ODD)),
    ),
    "ggml_iq1_m": Struct(
        fields={"qs": 32, "qh": 16, "scales": 8},
        quants=Numbers(
            256,
            (Packed("qs", 8), Words("qh", 3, size=1, shifts=(0, 4))),
            table=_IQ1_QUANTS,
            codebook=codebooks.IQ1,
        ),
        deltas=Numbers(32, (Words("qh", 1, size=1, shifts=(3, 7)),), table=_IQ1_DELTAS),
        scales=(
            _SCATTERED_D,
            Numbers(16, (Words("scales", 3, size=2, shifts=(0, 3, 6, 9)),), table=_ODD),
        ),
    ),
}
STRUCTS |= LATER_STRUCTS
