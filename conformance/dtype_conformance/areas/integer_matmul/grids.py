"""The families of integer products, each in its shapes, and those of `rescale`."""

from collections.abc import Callable, Iterator
from itertools import cycle

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.integer_matmul.inputs import Product
from dtype_conformance.planning.grids import elementwise_step, noise_words
from dtype_conformance.planning.shapes import TILE, matrices
from dtype_reference.dtypes import Array, limits, lookup
from dtype_spec.calls import Step, Values
from dtype_spec.model import GridPoint

Sizes = tuple[int, int, int]  # M, N and K

# Under a vector, every tail after whole runs of 16, whole tiles, and past 4,096.
_DEPTHS = (1, 2, 3, 4, 8, *range(21, 277, 17), 32, 64, 128, 4115)
# A single row takes a kernel of its own, so it meets every K, and so does some taller matrix.
_CROSSED = [
    *zip(cycle([1]), cycle([1, 7, 16, 3, 33, 2, 64, 128]), _DEPTHS),
    *zip(cycle([2, 67, 3, 131, 5, 13, 27, 45, 61]), cycle([8, 1, 35, 3, 64, 2, 17]), _DEPTHS),
]
_FEW = [(1, 1, 2), (1, 16, 64), (2, 3, 19), (5, 33, 67), (67, 8, 130)]

# These sums are past 2^24. Under this factor they lie on a tie, or one unit beside it.
NEAR_TIES_SHIFT = 18
_TIES = np.array([129, 131, -129, -131]) << NEAR_TIES_SHIFT - 1
NEAR_TIES = np.add.outer(_TIES, [-1, 0, 1]).ravel()
_NEAR_TIES_DEPTH = 17 * TILE


def _dense(product: Product) -> list[Step]:
    """Requantising hides a wrong term among loud ones, and a wrong scale among quiet ones."""
    shape = product.point.shape
    if not product.is_requantized or shape in ("ragged", "thin", "again"):
        return [product.dense()]
    has_both = shape == "aligned" or (not shape and product.n % 8 == 0)
    return [product.dense(), product.quiet()] if has_both else [product.quiet()]


def near_ties(product: Product) -> list[Step]:
    return [product.with_sums(NEAR_TIES, 2.0**-NEAR_TIES_SHIFT)]


# Of each family: the calls that it makes of one size, its short sizes, and its aligned one.
_CUBE = TILE, TILE, TILE
PRODUCTS: dict[str, tuple[Callable[[Product], list[Step]], list[Sizes], Sizes]] = {
    "dense": (_dense, _CROSSED, (TILE, 2 * TILE, TILE)),
    "loud": (lambda product: [product.loud()], _FEW, _CUBE),
    "every-code": (Product.every_code, [(256, 256, 19)], (256, 256, TILE)),
    "long-sums": (lambda p: [p.long_sums()], [(1, 3, 4115), (3, 2, 32771)], (TILE, TILE, 2560)),
    "long-rows": (lambda p: [p.long_sums()], [(1, 3, 4115), (3, 2, 1301)], (TILE, TILE, 640)),
    "past-the-range": (lambda product: [product.far_past_the_range()], _FEW, _CUBE),
    "ties": (lambda product: [product.quiet(0.25), product.quiet(0.5)], _FEW, _CUBE),
    "near-ties": (
        near_ties,
        [(4, 16, _NEAR_TIES_DEPTH), (1, 16, _NEAR_TIES_DEPTH)],
        (TILE, TILE, _NEAR_TIES_DEPTH),
    ),
}


def products(point: GridPoint) -> Iterator[Step]:
    steps_of, _, _ = PRODUCTS[point.grid.family]
    for place, sizes in enumerate(sizes_of(point)):
        yield from steps_of(Product(point, *sizes, label=str(place)))


def sizes_of(point: GridPoint) -> list[Sizes]:
    """The shared shapes are those of the weights."""
    _, short, aligned = PRODUCTS[point.grid.family]
    if point.shape in ("", "aligned"):
        return [aligned] if point.shape else short
    if point.grid.family != "dense":
        raise ValueError(f"the shape {point.shape} needs the family dense")
    if point.shape != "thin":
        heights = (2 * TILE + 3, 2 * TILE + 1) if point.shape == "ragged" else (TILE, TILE)
        return [(m, n, k) for m, (n, k) in zip(heights, matrices(point.shape), strict=False)]
    # So long a sum would overflow, unless its terms have both signs.
    if point.grid.inputs or "uint8" in (point.args["left"], point.args["right"]):
        return [(2**16 + 67, 2, 3), (2, 2**16 + 67, 3)]
    long = 2**20 + 2**14 + 3
    return [(long, 1, 1), (1, long, 1), (1, 1, long)]


# Multipliers of 31 bits, with shifts on both sides of 31 and at both ends of TOSA's range.
_FACTORS = [
    (1583594044, 40),
    (2**30, 32),
    (2**30, 31),
    (2**31 - 1, 33),
    (1518500250, 20),
    (2**30, 31 + NEAR_TIES_SHIFT - 1),
    (2**30 + 1, 2),
    (1234567891, 62),
]


def _rescalings(point: GridPoint) -> Iterator[Step]:
    for place, (multiplier, shift) in enumerate(_FACTORS):
        yield rescaling(point, multiplier, shift, str(place), repeat_short=place == 0)


def rescaling(
    point: GridPoint, multiplier: int, shift: int, label: str, repeat_short: bool = False
) -> Step:
    """Sums on and beside ties, inside and past the range, and the greatest that TOSA permits."""
    target = point.args["target"]
    low, high = limits(lookup(target))
    words = noise_words(f"rescale {label}", 7)
    # TOSA gives only 8 bits a zero point.
    zero_point = int(low + words[0] % 256) if lookup(target).bits == 8 else 0
    codes = [-2, -1, 0, 1, *(int(code) - zero_point for code in low + words % (high - low))]
    codes += [low - zero_point - 1, high - zero_point]
    ties = [((2 * code + 1) << shift) // (2 * multiplier) for code in codes]
    most = 2 ** min(shift - 1, 31)
    wanted = [0, -most, most, *(tie + step for tie in ties for step in (-1, 0, 1))]
    sums: Array = np.unique([min(max(number, -most), most - 1) for number in wanted])
    scalars = {"multiplier": multiplier, "shift": shift, "zero_point": zero_point}
    return elementwise_step(point, repeat_short, scalars, sums=sums)


def blank_calls(point: GridPoint) -> Iterator[Values]:
    if point.grid.op == "rescale":
        for count in 1, TILE**2:
            yield {
                "sums": np.zeros(count, np.int64),
                "multiplier": 2**30,
                "shift": 31,
                "zero_point": 0,
            }
        return
    for sizes in (2, 3, 4), (1, TILE, TILE), _CUBE:
        yield Product(point, *sizes).dense().call.args


_ONLY_REQUANTIZED = "past-the-range", "ties", "near-ties"
FAMILIES: Families = {
    **{("integer_matmul", name): products for name in PRODUCTS if name not in _ONLY_REQUANTIZED},
    **{("requantized_matmul", name): products for name in PRODUCTS if not name.startswith("long")},
    ("rescale", "near-ties"): _rescalings,
}
