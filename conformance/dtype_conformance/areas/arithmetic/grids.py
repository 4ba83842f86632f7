"""The families of arithmetic."""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.arithmetic.inputs import each_kind_alike, of_kinds
from dtype_conformance.planning.grids import SHORT_LENGTHS, step
from dtype_conformance.planning.shapes import TILE
from dtype_reference.dtypes import Array, code_type, format_of, lookup
from dtype_spec.calls import Step, Values
from dtype_spec.model import GridPoint
from dtype_spec.operations.arithmetic import ARITY, UNJUDGED

# After one whole vector of 64 elements, or several smaller ones, the tail is as long as it can be.
_BODY, _TAIL = 64, 63
# For the many small formats, each of which has many operators.
_FEWER_LENGTHS = 1, 2, 3, 7, 8, 15, 33


def blank_calls(point: GridPoint) -> Iterator[Values]:
    item = code_type(lookup(point.args["dtype"]))
    for count in 1, TILE - 1, TILE**2:
        yield {"operands": np.zeros((ARITY[point.args["operator"]], count), item)}


def has_inputs(point: GridPoint) -> bool:
    """Where the least normal number is 1, no quotient of two normal numbers overflows."""
    if point.grid.inputs != ("overflow",) or point.args["operator"] != "divide":
        return True
    return format_of(lookup(point.args["dtype"])).min_exponent < 0


def _hard(point: GridPoint) -> Iterator[Step]:
    operands = of_kinds(point.args["operator"], lookup(point.args["dtype"]), point.grid.inputs)
    if operands.size:
        yield step(point, operands=operands)


def _positions(point: GridPoint) -> Iterator[Step]:
    """The same operands in the body and the tail of one call, and then in long and short calls."""
    operator, dtype = point.args["operator"], lookup(point.args["dtype"])
    # Nothing else tries these operators, so they get more operands.
    calls = 16 if operator in UNJUDGED else 2
    lengths = _FEWER_LENGTHS if dtype.format and dtype.bits <= 8 else SHORT_LENGTHS
    pool = each_kind_alike(operator, dtype, 8 * TILE)
    if not pool.size:
        return
    twice = np.arange(calls)[:, None] * _BODY + np.arange(_BODY + _TAIL) % _BODY
    yield _in_pieces(point, pool, twice.ravel(), (_BODY + _TAIL,) * calls)
    long, short = np.arange(8 * TILE), np.arange(8 * TILE)[-sum(lengths) :]
    yield _in_pieces(point, pool, np.append(long, short), (long.size, *lengths))


def _in_pieces(point: GridPoint, pool: Array, places: Array, lengths: tuple[int, ...]) -> Step:
    return step(point, operands=pool.take(places, axis=1))._replace(pieces=lengths)


FAMILIES: Families = {
    ("elementwise", "hard"): _hard,
    ("elementwise", "positions"): _positions,
}
