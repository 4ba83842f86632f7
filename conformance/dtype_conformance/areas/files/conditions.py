"""Judge a saver by what the reference reads back, and by the format's rules."""

import math

from dtype_conformance.display.words import some
from dtype_conformance.expectation import Breach, Condition
from dtype_reference.dtypes import lookup_any
from dtype_reference.files.header import Tensor
from dtype_reference.files.parts import view_of
from dtype_spec.calls import Values
from dtype_spec.tensor_files import comparable_shape, show_tensor


def _valid(args: Values, result: Values) -> Breach | None:
    if damage := result["file"].damage:
        _, _, sentence = damage.partition(": ")
        return Breach("that cannot be read", sentence)
    return None


def _keeps_the_rules(args: Values, result: Values) -> Breach | None:
    if flaw := result["file"].flaw:
        return Breach("that breaks a rule of its format", flaw)
    return _valid(args, result)


def _reads_back(args: Values, result: Values) -> Breach | None:
    if breach := _valid(args, result):
        return breach
    format, given, found = args["format"], args["tensors"], dict(result["file"].tensors)
    if args["view"] != "whole":
        given = {name: view_of(tensor, args["view"]) for name, tensor in given.items()}
    if lost := given.keys() - found.keys():
        return Breach("that lacks a tensor", f"it lacks {some(sorted(map(repr, lost)))}")
    if added := found.keys() - given.keys():
        return Breach("with a tensor too many", f"it also has {some(sorted(map(repr, added)))}")
    for name, right in given.items():
        if part := _wrong_part(format, right, found[name]):
            note = f"{name!r:.80} should read back as {show_tensor(right)}"
            return Breach(f"with the wrong {part}", note + _first_difference(right, found[name]))
    return None


def _wrong_part(format: str, right: Tensor, got: Tensor) -> str | None:
    if got[0] != right[0]:
        return "dtype"
    if comparable_shape(format, got[1]) != comparable_shape(format, right[1]):
        return "shape"
    return "data" if got[2] != right[2] and _elements(got) != _elements(right) else None


def _elements(tensor: Tensor) -> bytes:
    """The data, without the spare bits of its last byte."""
    dtype, shape, data = tensor
    used_bits = math.prod(shape) * lookup_any(dtype).bits % 8
    return data[:-1] + bytes([data[-1] % 2**used_bits]) if used_bits else data


def _first_difference(right: Tensor, got: Tensor) -> str:
    for index, (ours, theirs) in enumerate(zip(right[2], got[2], strict=False)):
        if ours != theirs:
            return f", and its byte {index} is {theirs:02x}, not {ours:02x}"
    return ""


# The kind of each breach reads after "a file".
CONDITIONS: dict[tuple[str, str], Condition] = {
    ("save_tensors", "reads-back"): _reads_back,
    ("save_tensors", "keeps-the-rules"): _keeps_the_rules,
    ("save_tensors", "valid"): _valid,
}
