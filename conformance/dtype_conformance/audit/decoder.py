"""Put the file's own blocks to a user's decoder, and compare what it gives with the reference."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from dtype_conformance.audit.judging.causes import Fault
from dtype_conformance.audit.reading.tensors import Tensor
from dtype_conformance.targets.asking import Asker
from dtype_conformance.targets.implementation import Implementation
from dtype_reference.dtypes import Array

# As shares of a block's largest value: float32's arithmetic in another order, and bfloat16's.
_EXACT, _ROUNDED = 2.0**-21, 2.0**-7


@dataclass
class Decoding:
    faults: dict[Tensor, Fault] = field(default_factory=dict)
    whole: list[Tensor] = field(default_factory=list)  # the tensors that it decoded rightly
    declined: dict[Tensor, str] = field(default_factory=dict)  # each with the reason


def ask_decoder(
    decoder: Implementation, tensors: Iterable[Tensor], done: Callable[[Tensor], None]
) -> Decoding:
    asker, decoding = Asker(decoder), Decoding()
    for tensor in tensors:
        outcome = _ask(asker, decoder, tensor)
        if outcome is None:
            decoding.whole.append(tensor)
        elif isinstance(outcome, Fault):
            decoding.faults[tensor] = outcome
        else:
            decoding.declined[tensor] = outcome
        done(tensor)
    return decoding


def _ask(asker: Asker, decoder: Implementation, tensor: Tensor) -> Fault | str | None:
    """Its worst fault, or else why the tensor was not checked."""
    outcome: Fault | str | None = None
    for rows, columns in tensor.pieces():
        call, start = tensor.call(rows, columns), (rows.start, columns.start)
        if call is None:
            return "no operation decodes this scheme"
        if call.op not in decoder.greeting.operations:
            return f"it lacks `{call.op}`"
        answer = asker.probe(call)
        if answer.status == "unsupported":
            return outcome or answer.message or "it declined them"
        if answer.status != "result":
            cause = "decoder-crash" if answer.is_fatal else "decoder-wrong"
            return Fault(cause, start, f"in place of an answer: {answer.message}")
        decoded = tensor.decode(rows, columns)
        right = decoded.values
        got = np.asarray(answer.result["reals"], np.float32)
        if got.size != right.size:
            return Fault("decoder-wrong", start, f"it gives {got.size:,} of {right.size:,} values")
        got = got.reshape(right.shape)
        errors = _errors(tensor, got, right)
        if decoded.reserved is not None:
            errors[decoded.reserved] = 0
        for cause, limit in ("decoder-wrong", _ROUNDED), ("decoder-rounding", _EXACT):
            if (errors > limit).any():
                at = np.unravel_index((errors > limit).argmax(), errors.shape)
                how = f"it gives {got[at]:.8g}, and the file holds {right[at]:.8g}"
                fault = Fault(cause, (rows[int(at[0])], columns[int(at[1])]), how)
                if cause == "decoder-wrong":
                    return fault
                outcome = outcome or fault
    return outcome


def _errors(tensor: Tensor, got: Array, right: Array) -> Array:
    """As shares of each block's largest value. A block that is not finite is not judged."""
    assert tensor.precision is not None
    size = tensor.precision.block
    largest = np.maximum.reduceat(np.abs(right), np.arange(0, right.shape[1], size), axis=1)
    largest = largest.repeat(size, axis=1)[:, : right.shape[1]]
    errors = np.nan_to_num(np.abs(got - right) / largest, nan=np.inf)
    return np.where((got == right) | ~np.isfinite(largest), 0, errors)
