"""Read and write the operands of any of the products, so that the rest need not tell them apart.

Weights are written from three arrays: a code for each weight, and a scale and a zero point for each
group. The scales are numbers here, whatever the operation holds them in.
"""

import numpy as np

from dtype_conformance.areas.blocks.formats import block_size, values_by_code
from dtype_reference import block_decode, decode, dequantize_tensor, encode, ggml_decode, nbytes
from dtype_reference.dtypes import (
    Array,
    block_of,
    code_type,
    limits,
    lookup,
    lookup_any,
    struct_of,
    to_float32,
)
from dtype_reference.formats.ggml_numbers import Numbers
from dtype_reference.ggml.fields import values_of, write_codes
from dtype_reference.matmul.products import scaled
from dtype_spec.calls import Values
from dtype_spec.defined import cache_by_dtype
from dtype_spec.operations.matmul import result_shape

MOST_BITS = 16


def weight_dtype(args: Values) -> str:
    return str(args["right"] if "right" in args else args["dtype"])


def activation_name(args: Values) -> str:
    return "a" if "left" in args else "reals"


def element_of(dtype: str) -> str:
    block = lookup_any(dtype).block
    return block.element if block else dtype


def group_size(args: Values) -> int:
    """How many weights share a scale, or 0 if a whole row does."""
    dtype = weight_dtype(args)
    return block_size(dtype) if lookup_any(dtype).kind == "block" else args.get("block_size", 0)


def group_count(args: Values, columns: int) -> int:
    return -(-columns // (group_size(args) or columns))


def shape_of(args: Values) -> tuple[int, int, int]:
    """M, N and K."""
    return *result_shape(args), args[activation_name(args)].shape[1]


@cache_by_dtype
def levels(dtype: str) -> tuple[Array, Array]:
    """Each code that is a finite number, and that number under a scale of 1."""
    element = lookup_any(dtype)
    if element.bits > MOST_BITS:
        raise ValueError(f"inputs are made only for dtypes of up to {MOST_BITS} bits")
    if element.kind == "block":
        values = values_by_code(dtype)
        codes = np.arange(values.size)
    else:
        least, greatest = limits(element)
        codes = np.arange(least, greatest + 1)
        values = decode(dtype, codes) if element.kind == "float" else codes.astype(np.float64)
    return codes[np.isfinite(values)], values[np.isfinite(values)]


def activations(args: Values) -> Array:
    """As float64."""
    if "left" in args:
        return _scaled(args["left"], args["a"], args["a_scales"])
    return np.asarray(args["reals"], np.float64)


def _scaled(dtype: str, codes: Array, scales: Array) -> Array:
    """What the reference's `scaled` gives, from a table that is made once."""
    if lookup_any(dtype).bits > MOST_BITS or lookup_any(dtype).block:
        return scaled(dtype, codes, scales)
    return to_float32(_every_value(dtype).take(codes) * scales)


@cache_by_dtype
def _every_value(dtype: str) -> Array:
    return decode(dtype, np.arange(2 ** lookup(dtype).bits)).astype(np.float32)


def with_activations(args: Values, numbers: Array) -> Values:
    """The arguments, with the nearest activations to these, before any scale of their own."""
    if "left" in args:
        return args | {"a": _nearest_codes(element_of(args["left"]), numbers)}
    return args | {"reals": numbers.astype(np.float32)}


def _nearest_codes(dtype: str, numbers: Array) -> Array:
    """Most are 0, which needs no work."""
    codes = np.zeros(numbers.shape, code_type(lookup(dtype)))
    codes[numbers != 0] = encode(dtype, numbers[numbers != 0].astype(np.float32))
    return codes


def weights(args: Values) -> Array:
    """As float64."""
    if "right" in args:
        return _scaled(args["right"], args["b"], args["b_scales"])
    _, outputs, columns = shape_of(args)
    if "data" in args:
        numbers = ggml_decode(args["dtype"], args["data"], outputs * columns)
    elif "codes" in args:
        numbers = block_decode(args["dtype"], args["codes"], args["scales"], args["tensor_scale"])
    else:
        parameters = args["scales"], args["zero_points"], 1, args["block_size"] or columns
        numbers = dequantize_tensor(args["dtype"], args["values"], *parameters)
    return numbers.astype(np.float64).reshape(outputs, columns)


def magnitudes(args: Values, numbers: Array) -> Array:
    """A bound on the parts of each weight, as a kernel may sum its codes and its offset apart."""
    if "data" in args:
        struct = struct_of(args["dtype"])
        blocks = np.frombuffer(args["data"], np.uint8).reshape(-1, sum(struct.fields.values()))
        blocks, zeros = blocks.copy(), np.zeros((len(blocks), struct.quants.length))
        write_codes(struct, struct.quants, blocks, zeros)
        offsets = np.abs(weights(args | {"data": blocks.tobytes()}))
    elif "zero_points" in args and args["zero_points"].any():
        by_group = np.abs(args["zero_points"] * args["scales"])
        offsets = per_weight(args, by_group, numbers.shape[1])
    else:
        return np.asarray(np.abs(numbers))
    offsets *= 2
    offsets += np.abs(numbers)
    return np.asarray(offsets)


def per_weight(args: Values, by_group: Array, columns: int) -> Array:
    return np.repeat(by_group, min(group_size(args) or columns, columns), axis=1)[:, :columns]


def with_weights(args: Values, codes: Array, scales: Array, zero_points: Array) -> Values:
    """In ggml's types, each further scale is 1 and each minimum is 0."""
    dtype, scales = weight_dtype(args), scales.astype(np.float32)
    if "right" in args:
        item = code_type(lookup(element_of(dtype)))
        return args | {"b": codes.astype(item), "b_scales": scales}
    if "block_size" in args:
        return args | {"values": codes, "scales": scales, "zero_points": zero_points}
    if struct := lookup_any(dtype).struct:
        blocks = np.zeros((scales.size, nbytes(dtype, struct.quants.length)), np.uint8)
        write_codes(struct, struct.quants, blocks, codes.reshape(len(blocks), -1))
        first, *further = struct.scales
        write_numbers(dtype, first, blocks, scales.reshape(-1, 1))
        for numbers in further:
            write_numbers(dtype, numbers, blocks, np.ones((len(blocks), 1)))
        return args | {"data": blocks.tobytes()}
    written = {"codes": codes.astype(np.uint8), "scales": encode(block_of(dtype).scale, scales)}
    return {"tensor_scale": np.float32(1)} | args | written


def write_numbers(dtype: str, numbers: Numbers, blocks: Array, values: Array) -> None:
    """Give some numbers of ggml's blocks these values, which they must be able to hold."""
    values = np.broadcast_to(values, (len(blocks), numbers.length))
    if numbers.dtype == "float16":
        codes: Array = values.astype(np.float16).view(np.uint16)
    else:
        every_code = np.arange(2 ** sum(part.width for part in numbers.parts))
        known, first_codes = np.unique(values_of(numbers, every_code), return_index=True)
        codes = first_codes[np.searchsorted(known, values)]
    write_codes(struct_of(dtype), numbers, blocks, codes)


def with_ones(args: Values, is_one: Array) -> Values:
    """Weights of 1 where a flag is set, and of 0 elsewhere, under the first group's zero point.

    IQ4_NL has no 0, so there each block with a flag is all ones, and any other has a scale of 0.
    """
    codes, values = levels(weight_dtype(args))
    outputs, columns = is_one.shape
    scales: Array = np.ones((outputs, group_count(args, columns)))
    zero_point = min(args["zero_points"].flat[0], codes[-2]) if "zero_points" in args else 0
    one = codes[values == 1][0] + zero_point
    if 0 in values:
        zero = codes[values == 0][0] + zero_point
    else:
        zero, scales = one, np.asarray(is_one.reshape(*scales.shape, -1).any(axis=-1))
    plain = {name: np.ones_like(args[name]) for name in args.keys() & {"a_scales"}}
    plain |= {name: np.float32(1) for name in args.keys() & {"tensor_scale"}}
    zero_points = np.full(scales.shape, zero_point, np.int64)
    return with_weights(args | plain, np.where(is_one, one, zero), scales, zero_points)
