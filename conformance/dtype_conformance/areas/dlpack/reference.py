"""The reference's DLPack. It needs no real capsule, so its answers cannot depend on the harness."""

from dtype_conformance.areas.dlpack.capsules import terms
from dtype_reference import dlpack
from dtype_reference.dlpack import exchange
from dtype_reference.dlpack.exchange import Borrowed, Capsule, Ints
from dtype_reference.dtypes import Array

dlpack_descriptor = dlpack.describe
dlpack_convert_mask = dlpack.convert_mask


def dlpack_dtype(code: int, bits: int, lanes: int) -> str:
    return dlpack.dtype_of(dlpack.Descriptor(code, bits, lanes))


def dlpack_nbytes(dtype: str, shape: Ints, lanes: int = 1, padded: bool = False) -> int:
    return dlpack.nbytes(dlpack.describe(dtype)._replace(lanes=lanes), shape, padded)


def dlpack_import(
    dtype: str,
    version: str,
    shape: Ints,
    strides: Ints,
    data: bytes,
    byte_offset: int = 0,
    bits: int = 0,
    lanes: int = 1,
    flags: int = 0,
    has_deleter: bool = True,
) -> tuple[str, Ints, Array]:
    lent = terms.managed(dtype, version, shape, strides, data, byte_offset, bits, lanes, flags)
    tensor = Borrowed(Capsule(lent, (lambda: None) if has_deleter else None))
    tensor.drop()
    return tensor.dtype, tensor.codes.shape, terms.flat_codes(dtype, tensor.codes)


def dlpack_export(
    dtype: str,
    version: str,
    memory: Array,
    shape: Ints,
    strides: Ints,
    start: int = 0,
    read_only: bool = False,
    copy: bool = False,
) -> terms.Exported:
    versioned = version != "legacy"
    tensor = exchange.export_tensor(dtype, memory, shape, strides, start, versioned)
    tensor = tensor._replace(flags=exchange.export_flags(read_only, copy))
    return terms.exported(dtype, tensor, tensor.flags)


def dlpack_write(dtype: str, version: str, flags: int = 0) -> bool:
    return exchange.is_writable(terms.plain(dtype, version, flags))


def dlpack_release(dtype: str, version: str, route: str) -> tuple[bool, int]:
    calls: list[str] = []
    capsule = Capsule(terms.plain(dtype, version), lambda: calls.append("deleted"))
    try:
        tensor = Borrowed(capsule)
    except ValueError:
        if route != "refused":
            raise
        capsule.drop()
        return True, len(calls)
    if route == "refused":
        raise NotImplementedError("it does not refuse this tensor")
    capsule.drop()
    last_user: Borrowed | Capsule = tensor
    if route != "imported":
        last_user = again = tensor.export()
        tensor.drop()
        if route == "exported":
            last_user = Borrowed(again)
            again.drop()
    outlives = not calls
    last_user.drop()
    return outlives, len(calls)


def dlpack_versions(dtype: str) -> tuple[str, str]:
    version = terms.version_name(exchange.VERSION)
    return version, version


def dlpack_round_trip(dtype: str) -> bool:
    exported = dlpack.describe(dtype)
    try:
        dlpack.dtype_of(exported)
    except ValueError:
        return False
    return True
