"""From an operation's arguments to a managed tensor, and from one to a result."""

from dtype_reference import dlpack, pack
from dtype_reference.dlpack.exchange import Ints, Managed, read_codes
from dtype_reference.dtypes import Array, code_type, lookup

Exported = tuple[int, int, Ints, Array, bool, int, bool]

_STRIDES_REQUIRED_FROM = 1, 2


def managed(
    dtype: str,
    version: str,
    shape: Ints,
    strides: Ints,
    data: bytes,
    byte_offset: int = 0,
    bits: int = 0,
    lanes: int = 1,
    flags: int = 0,
) -> Managed:
    code, own_bits, _ = dlpack.describe(dtype)
    number = None if version == "legacy" else tuple(map(int, version.split(".")))
    descriptor = dlpack.Descriptor(code, bits or own_bits, lanes)
    return Managed(descriptor, shape, strides or None, data, byte_offset, number, flags)


def plain(dtype: str, version: str, flags: int = 0) -> Managed:
    """The tensor that asks least of a consumer: eight ones in a row."""
    data = pack(f"uint{lookup(dtype).bits}", [1] * 8)
    return managed(dtype, version, (8,), (1,), data, flags=flags)


def version_name(version: Ints | None) -> str:
    return ".".join(map(str, version)) if version else "legacy"


def flat_codes(dtype: str, codes: Array) -> Array:
    """At the dtype's width, so that a wrong dtype is reported as that and not as a wrong array."""
    return codes.astype(code_type(lookup(dtype))).ravel()


def exported(dtype: str, tensor: Managed, asked_flags: int) -> Exported:
    """The result of `dlpack_export`. What a producer is free to choose is left out of it."""
    code, bits, _ = tensor.descriptor
    codes = read_codes(tensor)
    needs_strides = bool(tensor.shape) and (tensor.version or ()) >= _STRIDES_REQUIRED_FROM
    return (
        code,
        bits,
        codes.shape,
        flat_codes(dtype, codes),
        tensor.version is not None,
        tensor.flags & asked_flags,
        needs_strides and tensor.strides is None,
    )
