"""The other right answers of a decoder, which may round at each step of its arithmetic.

A value is element * scale * outer + offset. `outer` is the tensor's scale, or the d of a ggml
block. `first` names the factor that `outer` multiplies first, if it does not come last. Each step
rounds to float32, and the last to `real_dtype`. `rounds` lists what else is rounded to that:

    element   each element, as when a table is kept in `real_dtype`
    scale     each stored scale, and each stored minimum
    product   the first of the two products, and the offset
    term      the second product, before the offset is added
    exact     nothing, and no step rounds to float32 either, as in a fused multiply-add
"""

from typing import NamedTuple

import numpy as np

from dtype_reference.blocks.decoding import element_values
from dtype_reference.casts.casting import decode
from dtype_reference.dtypes import Array, block_of, struct_of
from dtype_reference.formats.ggml_numbers import Numbers
from dtype_reference.formats.ggml_structs import Struct
from dtype_reference.ggml.decoding import product, split_bytes, unscaled
from dtype_reference.quantization.per_axis import rounded_once


class Arithmetic(NamedTuple):
    real_dtype: str
    first: str
    rounds: list[str]

    def block_decode(self, dtype: str, codes: Array, scales: Array, tensor_scale: float) -> Array:
        block = block_of(dtype)
        blocks = np.arange(codes.shape[1]) // block.size
        factors = decode(block.scale, scales)[:, blocks]
        outer = np.array(tensor_scale, np.float64)
        return self._last(self._term(element_values(block)[codes], factors, outer))

    def ggml_decode(self, dtype: str, data: bytes, count: int) -> Array:
        struct, blocks = struct_of(dtype), split_bytes(dtype, data, count)
        outer, scales = _two_factors(struct, struct.scales, blocks)
        values = self._term(unscaled(struct, blocks).astype(np.float64), scales, outer)
        for sign, factors in (1, struct.added), (-1, struct.subtracted):
            if factors:
                stored, multiples = _two_factors(struct, factors, blocks)
                offsets = self._step("product", self._step("scale", stored) * multiples)
                values = self._step("term", values) + sign * offsets
        return self._last(values).ravel()

    def _term(self, elements: Array, scales: Array, outer: Array) -> Array:
        elements = self._step("element", elements)
        scales, outer = self._step("scale", scales), self._step("scale", outer)
        if self.first == "element":
            return np.asarray(self._step("product", elements * outer) * scales)
        if self.first == "scale":
            return np.asarray(self._step("product", scales * outer) * elements)
        return np.asarray(self._step("product", elements * scales) * outer)

    def _step(self, name: str, numbers: Array) -> Array:
        numbers = self._in_float32(numbers)
        return rounded_once(self.real_dtype, numbers) if name in self.rounds else numbers

    def _last(self, numbers: Array) -> Array:
        return rounded_once(self.real_dtype, self._in_float32(numbers)).astype(np.float32)

    def _in_float32(self, numbers: Array) -> Array:
        return numbers if "exact" in self.rounds else numbers.astype(np.float32).astype(np.float64)


def _two_factors(struct: Struct, factors: tuple[Numbers, ...], blocks: Array) -> list[Array]:
    """For each element, the number of its block and that of its group, which may be 1."""
    each = [product(struct, (numbers,), blocks).astype(np.float64) for numbers in factors]
    spread = [own.repeat(struct.quants.length // own.shape[1], axis=1) for own in each]
    return spread if len(spread) == 2 else [*spread, np.ones(1)]
