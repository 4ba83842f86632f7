"""Name an encoder's recipe and measure its error, for the report to give on a pass too."""

from itertools import product

import numpy as np

from dtype_conformance.area import Ask, Conventions
from dtype_conformance.areas.groups import recipes, weights
from dtype_conformance.areas.groups.conditions import mean_square
from dtype_conformance.areas.groups.encoding import Encoding, read_encoding
from dtype_conformance.areas.groups.grids import cut_of
from dtype_conformance.expectation import Breach
from dtype_conformance.planning.shapes import TILE
from dtype_reference.dtypes import Array
from dtype_reference.quantization.per_axis import REAL_DTYPES, rounded_to
from dtype_spec.calls import Call

# The first that an encoder takes is measured.
_GROUP_SHAPES = (1, 128), (1, 64), (1, 32), (1, 0), (TILE, TILE), (0, 0)
_SHAPE = TILE, 2 * TILE
_FAR_FROM_ZERO = weights.Pattern(3)


def _measure(bare: Call, ask: Ask) -> dict[str, str] | None:
    if bare.op != "group_encode":
        return None
    for real_dtype, group_shape in product(REAL_DTYPES, _GROUP_SHAPES):
        cut = cut_of(group_shape, *_SHAPE)
        call = Call(bare.op, bare.args | {"group_shape": cut.group_shape, "real_dtype": real_dtype})
        reals = weights.matrix(cut, [weights.CENTRED], "bell", real_dtype, "measure")
        if usual := _encoded(call, reals, ask):
            return _in_words(call, usual, ask)
    return None


def _encoded(call: Call, reals: Array, ask: Ask) -> Encoding | None:
    """None if it is declined, or if it is so wrong that the checks will say so."""
    args = call.args | {"reals": reals}
    answer = ask(Call(call.op, args))
    encoding = read_encoding(args, answer.result) if answer.status == "result" else None
    return None if isinstance(encoding, Breach) else encoding


def _in_words(call: Call, usual: Encoding, ask: Ask) -> dict[str, str] | None:
    """Only groups far from zero tell the kinds apart. Only a search looks between the extremes."""
    cut, real_dtype = usual.cut, usual.real_dtype
    far = _encoded(call, weights.matrix(cut, [_FAR_FROM_ZERO], "bell", real_dtype, "far"), ask)
    is_extreme = (usual.reals == usual.least) | (usual.reals == usual.greatest)
    shrunk = np.where(is_extreme, usual.reals, rounded_to(real_dtype, usual.reals * 0.7))
    other = _encoded(call, cut.as_matrix(shrunk.astype(np.float32)), ask)
    if far is None or other is None:
        return None
    with np.errstate(over="ignore"):
        both = zip(recipes.kind_of(usual), recipes.kind_of(far), strict=True)
        kind = recipes.Kind(*(np.asarray(one.all() & two.all()) for one, two in both))
        plain = recipes.plain_recipe(usual, kind)
        own, known = (
            (mean_square(errors) / usual.amax**2).sum()
            for errors in (usual.errors, plain.errors(usual.reals))
        )
    searches = (other.scales != usual.scales).any() or (other.offsets != usual.offsets).any()
    return {
        f"{usual.dtype.name} group recipe": _name(kind, bool(searches)),
        f"{usual.dtype.name} group error": f"{np.sqrt(own / known):.2f} times the plain recipe's",
    }


def _name(kind: recipes.Kind, searches: bool) -> str:
    words = ["min-max"]
    if kind.is_symmetric:
        words = ["symmetric"]
    elif kind.includes_zero:
        words = ["zero-including"]
    if searches:
        words.append("searching")
    if kind.is_power_of_two:
        words.append("power-of-two scales")
    elif kind.is_bfloat16:
        words.append("bfloat16 scales")
    elif kind.is_float16:
        words.append("float16 scales")
    return ", ".join(words)


CONVENTIONS = Conventions(measure=_measure)
