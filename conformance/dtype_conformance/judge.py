"""Compare an answer with the right one."""

import math
from typing import Any

import numpy as np

from dtype_reference.dtypes import Array, lookup
from dtype_reference.exact import read
from dtype_spec.calls import Answer, Bits, Call, Field
from dtype_spec.dtypes import WIDTHS
from dtype_spec.kinds import BYTES, CODES, REAL, REALS, VALUES
from dtype_spec.operations import OPERATIONS


def input_count(call: Call) -> int:
    """An elementwise call has an input for each element. Any other, or an empty one, is one."""
    arrays = OPERATIONS[call.op].elementwise
    return max(len(call.args[arrays[0]]), 1) if arrays else 1


def wrong_inputs(call: Call, right: Answer, answer: Answer, bits: Bits = "all") -> Array:
    """A flag for each input that `answer` has wrong. Only the parts that `right` has count."""
    operation = OPERATIONS[call.op]
    wrong = np.zeros(input_count(call), bool)
    wrong[:] = answer.status != right.status
    if answer.status == right.status == "result":
        for field in operation.results:
            if field.name in right.result:
                differs = _differs(
                    field, call, right.result[field.name], answer.result[field.name], bits
                )
                wrong |= (
                    differs if np.shape(differs) == wrong.shape else bool(np.count_nonzero(differs))
                )
    return wrong


def wrong_codes(dtype: str, right: Array, got: Array) -> Array:
    """Which codes differ. Any NaN is as good as another, and spare high bits do not count."""
    got = got & got.dtype.type(2 ** WIDTHS[dtype] - 1)
    wrong: Array = right != got
    if lookup(dtype).kind == "float" and wrong.any():
        wrong[wrong] = ~(
            read(lookup(dtype), right[wrong]).nan & read(lookup(dtype), got[wrong]).nan
        )
    return wrong


def judged_form(field: Field, call: Call, value: Any, bits: Bits) -> object:
    """A part of a result as plain data, without what the judge ignores."""
    if field.kind in (REAL, REALS):
        return _judged_codes("float32", np.atleast_1d(value).view(np.uint32))
    if field.kind is CODES:
        return _judged_codes(call.args[field.of], value)
    if field.kind is BYTES and bits != "all":
        padding, elements = divmod(int.from_bytes(value, "little"), 1 << used_bits(field, call))
        return len(value), hex(elements if bits == "elements" else padding)
    return field.kind.wire(value)


def _judged_codes(dtype: str, codes: Array) -> object:
    codes = codes & codes.dtype.type(2 ** WIDTHS[dtype] - 1)
    nan = read(lookup(dtype), codes).nan
    return CODES.wire(codes[~nan]), nan.tobytes().hex()


def _differs(field: Field, call: Call, right: Any, got: Any, bits: Bits) -> Any:
    if field.kind is REAL:
        return _wrong_reals(np.array([right]), np.array([got])).any()
    if field.kind in (BYTES, VALUES, CODES, REALS) and len(right) != len(got):
        return True
    if field.kind is CODES:
        return wrong_codes(call.args[field.of], right, got)
    if field.kind is REALS:
        return _wrong_reals(right, got)
    if field.kind is BYTES and bits != "all":
        difference = int.from_bytes(right, "little") ^ int.from_bytes(got, "little")
        padding, elements = divmod(difference, 1 << used_bits(field, call))
        return bool(elements if bits == "elements" else padding)
    return right != got


def _wrong_reals(right: Array, got: Array) -> Array:
    return wrong_codes("float32", right.view(np.uint32), got.view(np.uint32))


def used_bits(field: Field, call: Call) -> int:
    """How many bits of a packed result belong to its elements, or lie before them."""
    args = call.args
    if "shape" in args:
        count: int = math.prod(args["shape"])
    else:
        count = args["count"] if "count" in args else len(args["values"])
    return count * WIDTHS[args[field.of]] + int(args.get("offset", 0))
