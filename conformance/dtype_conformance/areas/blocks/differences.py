"""Point at the element and the field where two answers part."""

import hashlib
from collections.abc import Sequence

import numpy as np

from dtype_conformance.areas.blocks.encoding import read_encoding, shown
from dtype_conformance.areas.blocks.fields import element_in_words, named_numbers, place_of
from dtype_conformance.areas.blocks.formats import block_size
from dtype_conformance.expectation import Expectation
from dtype_reference.dtypes import Array, block_of, struct_of
from dtype_reference.ggml.decoding import split_bytes
from dtype_reference.ggml.fields import read_codes
from dtype_spec.arrays import show_code
from dtype_spec.calls import Call, Values
from dtype_spec.operations import OPERATIONS


def note(expectation: Expectation, got: Values) -> str:
    """Where a result first differs from the right one."""
    (op, args), right = expectation.step.call, expectation.result
    for name, value in right.items():
        if isinstance(value, bytes) and len(value) != len(got[name]):
            return ""
        if np.shape(value) != np.shape(got[name]):
            return f"`{name}` has the shape {np.shape(got[name])}, not {np.shape(value)}"
    if op == "ggml_encode":
        return _of_bytes(args, right["data"], got["data"])
    wrong = expectation.wrong_items(got)
    # A wrong scale makes the codes under it wrong too.
    for field in reversed(OPERATIONS[op].results):
        if not np.any(wrong.get(field.name)):
            continue
        theirs, ours = got[field.name], right[field.name]
        if not np.ndim(ours):
            return f"`{field.name}` is {shown(theirs)}, not {shown(ours)}"
        index = tuple(np.argwhere(wrong[field.name])[0])
        dtype = field.dtype(args) or "float32"
        outcome = f"gets {_as_code(dtype, theirs[index])}, not {_as_code(dtype, ours[index])}"
        return f"{_item(Call(op, args), field.name, index)} {outcome}"
    return ""


def _as_code(dtype: str, item: Array) -> str:
    return show_code(dtype, int(item.view(f"u{item.itemsize}")))


def _item(call: Call, part: str, index: tuple[int, ...]) -> str:
    """The input that an item of the result comes from."""
    dtype, size = call.args["dtype"], block_size(call.args["dtype"])
    if call.op == "ggml_decode":
        block, element = divmod(index[0], size)
        data = split_bytes(dtype, call.args["data"], call.args["count"])[block]
        made_of = element_in_words(struct_of(dtype), data, element)
        return f"element {element} of block {block}, with {made_of},"
    row, column = index
    if call.op == "block_decode":
        code = show_code(block_of(dtype).element, int(call.args["codes"][index]))
        scale = show_code(block_of(dtype).scale, int(call.args["scales"][row, column // size]))
        return f"row {row}, column {column}, with code {code} and scale {scale},"
    if part == "codes":
        return f"row {row}, column {column}, which is {shown(call.args['reals'][index])},"
    amax = np.abs(call.args["reals"][row, column * size :][:size]).max()
    return f"row {row}, block {column}, whose largest magnitude is {shown(amax)},"


def _of_bytes(args: Values, right: bytes, got: bytes) -> str:
    dtype, reals = args["dtype"], args["reals"].ravel()
    struct = struct_of(dtype)
    for name, numbers in reversed(named_numbers(struct).items()):
        ours, theirs = (
            read_codes(struct, numbers, split_bytes(dtype, data, reals.size))
            for data in (right, got)
        )
        if np.array_equal(ours, theirs):
            continue
        block, index = np.argwhere(ours != theirs)[0]
        item = name
        if numbers is struct.quants:
            real = shown(reals[block * numbers.length + index])
            item = f"element {index}, which is {real},"
        codes = f"the code {theirs[block, index]:#x}, not {ours[block, index]:#x}"
        place = "" if numbers.length == 1 else f", in {place_of(struct, numbers, index)}"
        return f"in block {block}, {item} has {codes}{place}"
    return ""


def side_by_side(call: Call, results: Sequence[Values]) -> tuple[str, list[str]] | None:
    """A heading for encodings of the same weights, and words that are equal for equal bytes."""
    if "reals" not in call.args or not np.isfinite(call.args["reals"]).all():
        return None
    try:
        encodings = [read_encoding(call.args, result) for result in results]
    except ValueError:  # one has the wrong shape
        return None
    heading = f"{call.args['dtype']}, {call.args['reals'].size:,} weights"
    digests = [_digest(call, result) for result in results]
    if len(set(digests)) == 1:
        return heading, [f"the same bytes ({digest})" for digest in digests]
    # Each is set beside the first one that differs from it.
    words = []
    for encoding, digest in zip(encodings, digests, strict=True):
        other = next(e for e, d in zip(encodings, digests, strict=True) if d != digest)
        differs = (encoding.values != other.values) | (encoding.scales != other.scales)
        differs |= np.signbit(encoding.values) != np.signbit(other.values)
        where = "other codes for the same numbers"
        if differs.any():
            where = encoding.outcome(tuple(np.argwhere(differs)[0]))
        words.append(f"bytes {digest}: {where}")
    return heading, words


def _digest(call: Call, result: Values) -> str:
    written = repr(OPERATIONS[call.op].dump_result(result, "wire"))
    return hashlib.sha256(written.encode()).hexdigest()[:6]
