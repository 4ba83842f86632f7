"""DLPack 1.4: descriptors, sizes and the encodings of a bool mask."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtype_reference.dtypes import lookup_any
from dtype_reference.storage.packing import Bytes, pack, unpack
from dtype_reference.storage.sizes import element_count, whole_bytes


class Descriptor(NamedTuple):
    """`DLDataType`. One item of a tensor is `lanes` elements of `bits` bits each."""

    code: int
    bits: int
    lanes: int = 1


class MaskEncoding(NamedTuple):
    descriptor: Descriptor
    padded: bool = False


_CODES = {
    **{f"int{bits}": 0 for bits in range(1, 65)},
    **{f"uint{bits}": 1 for bits in range(1, 65)},
    "float16": 2,
    "float32": 2,
    "float64": 2,
    "bfloat16": 4,
    "bool": 6,
    "bool1": 6,
    "float8_e3m4": 7,
    "float8_e4m3": 8,
    "float8_e4m3b11fnuz": 9,
    "float8_e4m3fn": 10,
    "float8_e4m3fnuz": 11,
    "float8_e5m2": 12,
    "float8_e5m2fnuz": 13,
    "float8_e8m0fnu": 14,
    "float6_e2m3fn": 15,
    "float6_e3m2fn": 16,
    "float4_e2m1fn": 17,
}
_DTYPES = {(code, lookup_any(dtype).bits): dtype for dtype, code in _CODES.items()}

# The header names only the first as a bool. Its general rules give the layout of the `bool1` ones.
# Before kDLBool a bool was to be a `uint1`, when every item was still padded to whole bytes.
MASK_ENCODINGS = {
    "bool": MaskEncoding(Descriptor(6, 8)),
    "bool1": MaskEncoding(Descriptor(6, 1)),
    "bool1-padded": MaskEncoding(Descriptor(6, 1), padded=True),
    "bool1x8": MaskEncoding(Descriptor(6, 1, 8)),
    "bool1x32": MaskEncoding(Descriptor(6, 1, 32)),
    "uint1-padded": MaskEncoding(Descriptor(1, 1), padded=True),
    "uint1x8": MaskEncoding(Descriptor(1, 1, 8)),
    "uint1x32": MaskEncoding(Descriptor(1, 1, 32)),
}


def describe(dtype: str) -> Descriptor:
    """The descriptor of a dtype. Quantised dtypes have none, as it cannot carry their scale."""
    if dtype not in _CODES:
        raise ValueError(f"DLPack has no type code for {dtype!r}")
    return Descriptor(_CODES[dtype], lookup_any(dtype).bits)


def dtype_of(descriptor: Descriptor) -> str:
    """The dtype of each lane."""
    code, bits, lanes = descriptor
    if (code, bits) not in _DTYPES or lanes < 1:
        raise ValueError(f"no dtype has code {code}, {bits} bits and {lanes} lanes")
    return _DTYPES[code, bits]


def item_bits(descriptor: Descriptor, padded: bool = False) -> int:
    """The distance that a stride of 1 stands for. Only a sub-byte type can be packed."""
    bits = descriptor.bits * descriptor.lanes
    packed = descriptor.bits < 8 and not padded
    return bits if packed else 8 * whole_bytes(bits)


def nbytes(descriptor: Descriptor, shape: Sequence[int], padded: bool) -> int:
    """The bytes of a compact tensor."""
    return whole_bytes(item_bits(descriptor, padded) * element_count(shape))


def convert_mask(source: str, target: str, data: Bytes, count: int) -> tuple[int, bytes]:
    """`count` bools in another of `MASK_ENCODINGS`: the length of that tensor, and its bytes.

    The count has to be given, since a tensor with lanes tells only how many words it has.
    """
    old, new = _mask_encoding(source), _mask_encoding(target)
    value_mask = (1 << old.descriptor.bits) - 1
    cells = unpack(_mask_cell(old), data, count)
    truths = (cells & value_mask) != 0
    spare_lanes = -count % new.descriptor.lanes
    lanes = np.pad(truths, (0, spare_lanes))
    return lanes.size // new.descriptor.lanes, pack(_mask_cell(new), lanes)


def _mask_encoding(name: str) -> MaskEncoding:
    if name not in MASK_ENCODINGS:
        raise ValueError(f"unknown mask encoding {name!r}")
    return MASK_ENCODINGS[name]


def _mask_cell(encoding: MaskEncoding) -> str:
    """The unsigned dtype that is as wide as the room of one bool."""
    bits = item_bits(encoding.descriptor, encoding.padded) // encoding.descriptor.lanes
    return f"uint{bits}"
