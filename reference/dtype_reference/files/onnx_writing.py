"""Write an ONNX model that has no nodes, and whose outputs are its initialisers."""

import math
from collections.abc import Mapping
from typing import Any

from dtype_reference.files import onnx_proto as proto
from dtype_reference.files.header import Tensor, Tensors, padding, type_id_of
from dtype_reference.files.protobuf import VARINT, Field, varint, write_bytes, write_number
from dtype_reference.storage.packing import unpack

# onnx.proto asks that external data start on a page, so that it can be mapped.
PAGE_BYTES = 4096


def raw_data(tensor: Tensor) -> bytes:
    _, _, data = tensor
    return write_bytes(proto.RAW_DATA, data)


def typed_data(tensor: Tensor) -> bytes:
    dtype, _, data = tensor
    field = proto.FIELD_OF.get(dtype, proto.INT32_DATA)
    if field.wire_type == VARINT:
        data = b"".join(map(varint, typed_numbers(tensor)))
    return write_bytes(field, data)


def typed_numbers(tensor: Tensor) -> list[int]:
    dtype, shape, data = tensor
    if dtype in proto.PACKED_IN_BYTES:
        return list(data)
    return list(unpack(dtype, data, math.prod(shape)).tolist())


def external_data(keys: Mapping[str, str]) -> bytes:
    return _pairs(proto.EXTERNAL_DATA, keys) + write_number(proto.DATA_LOCATION, proto.EXTERNAL)


def write_external(tensors: Tensors, location: str) -> tuple[dict[str, bytes], list[bytes]]:
    """The fields that point at each tensor's data, and the file that holds it."""
    fields, pieces = {}, []
    end = 0
    for name, (_, _, data) in tensors.items():
        zeros = bytes(padding(end, PAGE_BYTES))
        offset = end + len(zeros)
        keys = {"location": location, "offset": str(offset), "length": str(len(data))}
        fields[name] = external_data(keys)
        pieces += [zeros, data]
        end = offset + len(data)
    return fields, pieces


def initializer(name: str, tensor: Tensor, data_fields: bytes) -> bytes:
    dtype, shape, _ = tensor
    if not name:
        raise ValueError("an initialiser must have a name")
    dims = b"".join(write_number(proto.DIMS, dimension) for dimension in shape)
    data_type = write_number(proto.DATA_TYPE, type_id_of(proto.TYPES, dtype))
    return dims + data_type + write_bytes(proto.NAME, name.encode()) + data_fields


def model(tensors: Tensors, initializers: list[bytes], metadata: Mapping[str, Any]) -> bytes:
    graph = [write_bytes(proto.GRAPH_NAME, b"tensors")]
    graph += [write_bytes(proto.INITIALIZER, message) for message in initializers]
    graph += [write_bytes(proto.OUTPUT, _output(name, tensor)) for name, tensor in tensors.items()]
    ir_version = proto.USUAL_IR_VERSION
    for dtype, _, _ in tensors.values():
        type_id = type_id_of(proto.TYPES, dtype)
        ir_version = max(ir_version, proto.IR_VERSION_OF.get(type_id, ir_version))
    return (
        write_number(proto.IR_VERSION, ir_version)
        + write_bytes(proto.GRAPH, b"".join(graph))
        + write_bytes(proto.OPSET_IMPORT, write_number(proto.OPSET_VERSION, proto.USUAL_OPSET))
        + _pairs(proto.METADATA_PROPS, metadata)
    )


def _output(name: str, tensor: Tensor) -> bytes:
    dtype, shape, _ = tensor
    dims = b"".join(write_bytes(proto.DIM, write_number(proto.DIM_VALUE, n)) for n in shape)
    elem_type = write_number(proto.ELEM_TYPE, type_id_of(proto.TYPES, dtype))
    type_proto = write_bytes(proto.TENSOR_TYPE, elem_type + write_bytes(proto.SHAPE, dims))
    output_name = write_bytes(proto.OUTPUT_NAME, name.encode())
    return output_name + write_bytes(proto.OUTPUT_TYPE, type_proto)


def _pairs(field: Field, pairs: Mapping[str, Any]) -> bytes:
    written = b""
    for key, value in pairs.items():
        if not isinstance(value, str):
            raise ValueError("ONNX's metadata maps strings to strings")
        pair = write_bytes(proto.KEY, key.encode()) + write_bytes(proto.VALUE, value.encode())
        written += write_bytes(field, pair)
    return written
