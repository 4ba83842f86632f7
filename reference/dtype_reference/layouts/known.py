"""The orders in which kernels keep a matrix of small codes.

A layout is a dense bit stream of the codes in some order. `order` lists the loops that walk it,
the outermost first. Each is a part of the row, the column, or the flat row-major index:

    row           the whole row number
    row/8         the row divided by 8, rounded down
    row%8         its remainder
    row%128/32    the remainder, divided
    -index%2      the same, counted backward

So ["row/8", "column", "row%8"] puts eight rows of one column side by side. A matrix is padded to a
whole number of the largest divisor on each axis.
"""

from typing import NamedTuple


class PackedLayout(NamedTuple):
    bits: int
    order: tuple[str, ...]
    offset: int = 0  # is added to each code before it is stored
    padding: int | None = None  # what is stored in the padding, unless that may be anything
    # The stream has this many 32-bit words of each column in turn. They are stored a row apart.
    words_of_a_column: int = 1


PACKED_LAYOUTS = {
    # Weights are [inputs, outputs], and zero points are [groups, outputs].
    "gptq": PackedLayout(4, ("row/8", "column", "row%8")),
    "gptq_zeros": PackedLayout(4, ("row", "column/8", "column%8"), offset=-1),
    "gptq_v2_zeros": PackedLayout(4, ("row", "column/8", "column%8")),
    # For weights and zero points alike. A word holds the columns 0, 2, 4, 6, 1, 3, 5, 7.
    "awq": PackedLayout(4, ("row", "column/8", "column%2", "column%8/2")),
    # Weights are [outputs, inputs] in blocks of 32, and zero points are [outputs, blocks].
    "matmulnbits": PackedLayout(4, ("row", "column/32", "column%32")),
    "matmulnbits_zeros": PackedLayout(4, ("row", "column/2", "column%2")),
    **{f"mlx_{bits}bit": PackedLayout(bits, ("row", "column")) for bits in (2, 3, 4, 5, 6, 8)},
    # The first of each pair has the high nibble. NF4's zero, the code 7, fills the last byte.
    "bitsandbytes": PackedLayout(4, ("index/2", "-index%2"), padding=7),
    # cuBLAS's tiles of block scales.
    "swizzle_128x4": PackedLayout(
        8, ("row/128", "column/4", "row%32", "row%128/32", "column%4"), padding=0
    ),
}

# These came after release 0.2.0, so an adapter is asked about one only on request.
LATER_LAYOUTS = {
    "gptq_2bit": PackedLayout(2, ("row/16", "column", "row%16")),
    "gptq_2bit_zeros": PackedLayout(2, ("row", "column/16", "column%16"), offset=-1),
    "gptq_v2_2bit_zeros": PackedLayout(2, ("row", "column/16", "column%16")),
    # Three words hold 32 codes, of which two run on from one word into the next.
    "gptq_3bit": PackedLayout(3, ("row/32", "column", "row%32"), words_of_a_column=3),
    "gptq_3bit_zeros": PackedLayout(3, ("row", "column/32", "column%32"), offset=-1),
    "gptq_v2_3bit_zeros": PackedLayout(3, ("row", "column/32", "column%32")),
    "gptq_8bit": PackedLayout(8, ("row/4", "column", "row%4")),
    "gptq_8bit_zeros": PackedLayout(8, ("row", "column/4", "column%4"), offset=-1),
    "gptq_v2_8bit_zeros": PackedLayout(8, ("row", "column/4", "column%4")),
    "matmulnbits_2bit": PackedLayout(2, ("row", "column/32", "column%32")),
    "matmulnbits_2bit_zeros": PackedLayout(2, ("row", "column/4", "column%4")),
    "matmulnbits_8bit": PackedLayout(8, ("row", "column/32", "column%32")),
    "matmulnbits_8bit_zeros": PackedLayout(8, ("row", "column")),
    # Weights are [inputs, outputs], in tiles of 16 x 64.
    "marlin": PackedLayout(
        4,
        (
            *("row/16", "column/64"),  # the tile
            *("column%8", "row%8/2"),  # the thread of a warp
            "column%64/16",  # the word of that thread's four
            *("row%2", "column%16/8", "row%16/8"),  # the nibble
        ),
    ),
    # The codes of float16 scales: [groups, outputs], and [1, outputs] where there are no groups.
    "marlin_scales": PackedLayout(16, ("row", "column/64", "column%8", "column%64/8")),
    "marlin_channel_scales": PackedLayout(
        16, ("row", "column/32", "column%8/2", "column%32/8", "column%2")
    ),
}
PACKED_LAYOUTS |= LATER_LAYOUTS

# The layout of the weights that go with GPTQ's zero points, unless that is "gptq".
GPTQ_WEIGHTS = {
    "gptq_2bit_zeros": "gptq_2bit",
    "gptq_v2_2bit_zeros": "gptq_2bit",
    "gptq_3bit_zeros": "gptq_3bit",
    "gptq_v2_3bit_zeros": "gptq_3bit",
    "gptq_8bit_zeros": "gptq_8bit",
    "gptq_v2_8bit_zeros": "gptq_8bit",
}
