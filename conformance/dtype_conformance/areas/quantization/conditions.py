"""What must hold of a quantiser where float32 cannot define its exact codes."""

import numpy as np

from dtype_conformance.expectation import Breach, Condition
from dtype_reference import nbytes, unpack
from dtype_reference.dtypes import Array, limits, lookup
from dtype_spec.calls import Values


def _has_usable_scale(args: Values, got: Values) -> Breach | None:
    if 0 < got["scale"] < np.inf:
        return None
    return Breach("the scale is not positive and finite", f"its scale is {got['scale']}")


def _quantizes_in_order(args: Values, got: Values) -> Breach | None:
    low, high = limits(lookup(args["dtype"]))
    is_outside = (got["values"] < low) | (got["values"] > high)
    if is_outside.any():
        note = f"the code {got['values'][is_outside][0]} is outside the range {low} to {high}"
        return Breach("a code is outside the range", note, is_outside)
    return _disorder(args["reals"], got["values"])


def _converts_in_order(args: Values, got: Values) -> Breach | None:
    target, count = args["target"], args["count"]
    if len(got["data"]) != nbytes(target, count):
        note = f"it has {len(got['data'])} bytes, not {nbytes(target, count)}"
        return Breach("the result has the wrong length", note)
    reals = unpack(args["source"], args["data"], count)
    reals = reals.view(np.float32) if args["source"] == "float32" else reals
    codes = unpack(target, got["data"], count).astype(np.int64)
    return _has_usable_scale(args, got) or _disorder(reals, codes)


def _disorder(reals: Array, codes: Array) -> Breach | None:
    order = np.lexsort((codes, reals))
    reals, codes = reals[order], codes[order]
    if (falls := np.flatnonzero(np.diff(codes) < 0)).size:
        pairs = [f"{reals[i]:.9g} gets {codes[i]}" for i in (falls[0], falls[0] + 1)]
        return Breach("the order is lost", f"the order is lost: {', but '.join(pairs)}")
    if reals.size and reals[0] < reals[-1] and codes[0] == codes[-1]:
        note = f"both ends of the range, {reals[0]:.9g} and {reals[-1]:.9g}, get {codes[0]}"
        return Breach("all numbers get one code", note)
    return None


CONDITIONS: dict[tuple[str, str], Condition] = {
    ("choose_quantization", "sound"): _has_usable_scale,
    ("quantize", "sound"): _quantizes_in_order,
    ("convert_tensor", "sound"): _converts_in_order,
}
