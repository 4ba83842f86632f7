"""The condition that the same operands get one answer, wherever they lie."""

import numpy as np

from dtype_conformance.areas.casts.distance import steps_between
from dtype_conformance.expectation import Breach, right_answer
from dtype_reference.casts.exact import read
from dtype_reference.dtypes import Array, lookup
from dtype_spec.calls import Call, Values
from dtype_spec.operations.arithmetic import ELEMENTWISE

[_CODES] = ELEMENTWISE.results


def one_answer(args: Values, result: Values) -> Breach | None:
    operands, codes = args["operands"], result["codes"]
    keys = np.asarray(np.ravel_multi_index(operands, [2**16] * len(operands)))
    if not _differ(args, codes[_firsts(keys)], codes).any():
        return None
    # Either answer would do, but the one that is not the reference's is the one to blame.
    is_unusual = _differ(args, right_answer(Call(ELEMENTWISE.name, args)).result["codes"], codes)
    order = np.argsort(is_unusual, kind="stable")
    agreed = np.empty_like(codes)
    agreed[order] = codes[order][_firsts(keys[order])]
    wrong = _differ(args, agreed, codes)
    steps = steps_between(lookup(_CODES.dtype(args)), agreed[wrong], codes[wrong]).max()
    kind = f"the same operands get two answers{', one step apart' if steps <= 1 else ''}"
    note = "the same operands get the expected answer at another position"
    return Breach(kind, note, wrong, steps, consistent={"codes": agreed})


def _firsts(keys: Array) -> Array:
    """For each key, where it first comes."""
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    return np.asarray(firsts[which])


def _differ(args: Values, one: Array, other: Array) -> Array:
    """Any NaN is as good as another, and so is either zero as a minimum or a maximum."""
    differ = _CODES.type.differs(one, other, _CODES.dtype(args))
    if args["operator"] in ("minimum", "maximum") and differ.any():
        dtype = lookup(args["dtype"])
        a, b = (read(dtype, codes & (2**dtype.bits - 1)) for codes in (one, other))
        differ &= (a.significand != 0) | (b.significand != 0) | a.nan | b.nan
    return np.asarray(differ)
