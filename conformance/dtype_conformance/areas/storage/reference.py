"""The reference's sizes, packing and tensors."""

import numpy as np

import dtype_reference as reference
from dtype_reference import Config, Tensor
from dtype_reference.dtypes import Array

Shape = tuple[int, ...]

element_bits = reference.element_bits
element_bytes = reference.element_bytes
nbytes = reference.nbytes
tensor_nbytes = reference.tensor_nbytes
qtype_ordinal = reference.qtype
pack = reference.pack
unpack = reference.unpack
repack = reference.repack
field_mask = reference.field_mask
field_value = reference.field_value


def pack_into(dtype: str, data: bytes, values: Array, offset: int = 0) -> bytearray:
    buffer = bytearray(data)
    reference.pack_into(dtype, buffer, values, offset)
    return buffer


def new_tensor(dtype: str, shape: Shape) -> bytearray:
    return Tensor(dtype, shape).data


def bool_get(dtype: str, shape: Shape, data: bytes, index: int, transposed: bool = False) -> bool:
    tensor = Tensor(dtype, shape, data)
    return (tensor.transpose() if transposed else tensor).bool_get(index)


def bool_set(dtype: str, shape: Shape, data: bytes, index: int, value: bool) -> bytearray:
    tensor = Tensor(dtype, shape, data)
    tensor.bool_set(index, value)
    return tensor.data


def bool_fill(dtype: str, shape: Shape, data: bytes, values: Array) -> bytearray:
    tensor = Tensor(dtype, shape, data)
    tensor.bool_fill(values)
    return tensor.data


def copy_tensor(dtype: str, shape: Shape, data: bytes, onto: str) -> tuple[str, Shape, bytearray]:
    # The source is a transposed view, as no other operation shows the shape of one.
    source, copy = Tensor(dtype, shape[::-1], data).transpose(), Tensor(onto, (1,))
    copy.copy_from(source)
    source.data[:] = np.invert(np.frombuffer(data, np.uint8)).tobytes()
    return copy.dtype, copy.shape, copy.data


def copy_config(dtype: str, scale: float, zero_point: int, value_bits: int) -> tuple[object, ...]:
    source = Tensor(dtype, (1,), config=Config(scale, zero_point, value_bits))
    copy = Tensor("float32", (1,))
    copy.copy_from(source)
    source.config = Config()
    config = copy.config or Config(value_bits=0)
    return config.scale, config.zero_point, config.value_bits


def tensors_equal(dtype: str, shape: Shape, data: bytes, other: bytes) -> bool:
    return Tensor(dtype, shape, data) == Tensor(dtype, shape, other)


def print_tensor(dtype: str, shape: Shape, data: bytes) -> str:
    return str(Tensor(dtype, shape, data))
