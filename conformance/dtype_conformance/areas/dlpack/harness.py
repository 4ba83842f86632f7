"""The capsule operations of an adapter that has `from_dlpack` or `make_tensor`.

Any dtype, layout or kind of capsule is optional, so a library that declines a valid tensor leaves
the check unsupported. Declining an invalid one counts only if it accepts the valid one beside it.
"""

import contextlib
import gc
import inspect
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from dtype_conformance.areas.dlpack.capsules import terms
from dtype_conformance.areas.dlpack.capsules.consumer import BadCapsuleError, one_line, request
from dtype_conformance.areas.dlpack.capsules.producer import Producer
from dtype_conformance.targets.worker.offers import Harness, offers
from dtype_reference import dlpack
from dtype_reference.dlpack.exchange import (
    IS_COPIED,
    READ_ONLY,
    VERSION,
    Ints,
    Managed,
    export_flags,
    import_tensor,
    is_writable,
    read_codes,
)
from dtype_reference.dtypes import Array

# A library may release memory on another thread.
_RELEASE_SECONDS = 1.0


class DeclinedError(NotImplementedError):
    """`from_dlpack` saw the capsule, and raised."""


def slips(module: object) -> list[str]:
    if offers(module, "read_tensor") and not offers(module, "from_dlpack"):
        return ["`read_tensor` is never called, as there is no `from_dlpack`"]
    return []


def operations(module: object) -> dict[str, Callable[..., object]]:
    """The operations that the harness can carry out with this adapter's functions."""
    library = _Library(module)
    names = []
    if offers(module, "from_dlpack"):
        names += ["dlpack_import", "dlpack_write", "dlpack_release"]
    if offers(module, "make_tensor"):
        names += ["dlpack_export"]
    if offers(module, "from_dlpack") and offers(module, "make_tensor"):
        names += ["dlpack_round_trip"]
    if names:
        names += ["dlpack_versions"]
    return {name: getattr(library, name) for name in names}


HARNESS = Harness(("from_dlpack", "make_tensor", "read_tensor"), operations, slips)


class _Library:
    def __init__(self, module: Any) -> None:
        self._module = module

    def dlpack_import(
        self,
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
        is_valid = _is_valid(lent)
        try:
            tensor = self._import(Producer(lent, has_deleter))
        except DeclinedError as refusal:
            if is_valid:
                raise
            self._require_import_of_repaired(dtype, lent)
            raise ValueError(refusal) from None
        try:
            name, codes = self._read(tensor)
        except Exception:
            if is_valid:
                raise
            # The import was the fault, whatever became of the tensor afterwards.
            name, codes = "unreadable", np.zeros(0)
        if is_valid and self._only_passes_on(lent, name, codes):
            raise NotImplementedError("without `read_tensor`, nothing shows how it unpacks a byte")
        if not has_deleter:
            # A call of the NULL deleter must crash this check, and not a later one.
            del tensor
            gc.collect()
        return name, codes.shape, terms.flat_codes(dtype, codes)

    def dlpack_export(
        self,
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
        tensor = self._make(dtype, _view(memory, shape, strides, start), read_only)
        with request(tensor, versioned, **({"copy": True} if copy else {})).consumed() as lent:
            seen = lent.read()
            if copy and seen.data and _is_at(tensor, lent.first_item()):
                raise BadCapsuleError("it was asked for a copy, and lent its own memory")
        if versioned and not seen.version:
            raise NotImplementedError("it exports only legacy capsules")
        if read_only and not copy and seen.flags & (READ_ONLY | IS_COPIED) == IS_COPIED:
            raise NotImplementedError("it exports a copy, which needs no protection")
        return terms.exported(dtype, seen, export_flags(read_only, copy))

    def dlpack_write(self, dtype: str, version: str, flags: int = 0) -> bool:
        if not self._writes_through(terms.plain(dtype, version)):
            raise NotImplementedError("it does not write to memory that it has imported")
        try:
            return self._writes_through(terms.plain(dtype, version, flags))
        except DeclinedError:
            return False

    def dlpack_release(self, dtype: str, version: str, route: str) -> tuple[bool, int]:
        producer = Producer(terms.plain(dtype, version))
        if route == "refused":
            with contextlib.suppress(DeclinedError):
                self._import(producer)
                raise NotImplementedError("it does not refuse this tensor")
            self._require_import_of_repaired(dtype, producer.tensor)
            outlives = True
        else:
            outlives = np.array_equal(self._last_use(producer, route), read_codes(producer.tensor))
        return outlives, _deleter_calls(producer)

    def dlpack_round_trip(self, dtype: str) -> bool:
        if self._imports_its_own(dtype):
            return True
        if not any(self._imports_its_own(usual) for usual in ("float32", "uint8")):
            raise NotImplementedError("it imports none of its own tensors")
        return False

    def _imports_its_own(self, dtype: str) -> bool:
        tensor = self._make(dtype, read_codes(terms.plain(dtype, "1.4")), read_only=False)
        with request(tensor, versioned=True).consumed():
            pass  # it does export the dtype
        try:
            self._module.from_dlpack(tensor)
        except Exception:
            return False
        return True

    def dlpack_versions(self, dtype: str) -> tuple[str, str]:
        asks = gives = "nothing"
        if hasattr(self._module, "from_dlpack"):
            producer = Producer(terms.plain(dtype, "legacy"))
            with contextlib.suppress(DeclinedError):
                self._import(producer)
            asks = terms.version_name(producer.max_version)
        if hasattr(self._module, "make_tensor"):
            tensor = self._make(dtype, read_codes(terms.plain(dtype, "legacy")), read_only=False)
            gives = terms.version_name(request(tensor, versioned=True).read().version)
        return asks, gives

    def _import(self, producer: Producer) -> Any:
        try:
            return self._module.from_dlpack(producer)
        except Exception as error:
            message = one_line(error)
            if not producer.was_approached and not isinstance(error, NotImplementedError):
                raise RuntimeError(f"`from_dlpack` ignored the producer: {message}") from None
        finally:
            producer.drop_capsules()
        if not producer.loans:
            raise NotImplementedError(f"it takes no capsule: {message}")
        kind = terms.version_name(producer.tensor.version)
        raise DeclinedError(f"it refuses this {kind} capsule: {message}")

    def _require_import_of_repaired(self, dtype: str, lent: Managed) -> None:
        """Show that a refusal was for the fault: without that, the same tensor is accepted."""
        bits = dlpack.describe(dtype).bits
        repaired = lent._replace(descriptor=lent.descriptor._replace(bits=bits))
        if lent.version and lent.version[0] != VERSION[0]:
            repaired = repaired._replace(version=VERSION)
        try:
            self._import(Producer(repaired))
        except DeclinedError as refusal:
            raise NotImplementedError(f"even without the fault, {refusal}") from None

    def _make(self, dtype: str, codes: Array, read_only: bool) -> Any:
        make_tensor = self._module.make_tensor
        if read_only and "read_only" not in inspect.signature(make_tensor).parameters:
            raise NotImplementedError("`make_tensor` does not name `read_only`")
        try:
            return make_tensor(dtype, codes, **({"read_only": True} if read_only else {}))
        except ValueError as refusal:
            raise NotImplementedError(f"it has no such tensor: {refusal}") from None

    def _read(self, tensor: Any) -> tuple[str, Array]:
        if not hasattr(self._module, "read_tensor"):
            with request(tensor, versioned=True).consumed() as lent:
                seen = lent.read()
            name = dlpack.dtype_of(seen.descriptor) if _is_valid(seen) else str(seen.descriptor)
            return name, read_codes(seen)
        returned = self._module.read_tensor(tensor)
        match returned:
            case str(name), np.ndarray() as codes:
                return name, codes.view(f"u{codes.itemsize}").copy()
        raise TypeError("`read_tensor` must return a dtype's name and a NumPy array")

    def _only_passes_on(self, lent: Managed, name: str, codes: Array) -> bool:
        """Whether sub-byte elements came back unharmed, with only the harness to unpack them."""
        if hasattr(self._module, "read_tensor") or lent.descriptor.bits >= 8:
            return False
        lent_name, lent_codes = import_tensor(lent)
        return name == lent_name and np.array_equal(codes, lent_codes)

    def _writes_through(self, lent: Managed) -> bool:
        """Write as its users would: by assignment, and through a capsule that allows it."""
        producer = Producer(lent)
        tensor = self._import(producer)
        with contextlib.suppress(Exception):
            tensor[0] = 0
        with contextlib.suppress(NotImplementedError), request(tensor, True).consumed() as again:
            if again.versioned and is_writable(again.read()):
                again.overwrite_first_byte()
        shared = [loan for loan in producer.loans if not (loan.is_copy or loan.deleter_calls)]
        return any(loan.data() != lent.data for loan in shared)

    def _last_use(self, producer: Producer, route: str) -> Array:
        """The codes that the last user of the lent memory reads. None is left on return."""
        if route == "imported":
            return self._read(self._import(producer))[1]
        lent = request(self._import(producer), versioned=bool(producer.tensor.version))
        gc.collect()
        with lent.consumed() if route == "exported" else contextlib.nullcontext():
            codes = read_codes(lent.read())
            released = all(loan.deleter_calls for loan in producer.loans)
        if released and np.array_equal(codes, read_codes(producer.tensor)):
            raise NotImplementedError("it copies, so the release of its export cannot be seen")
        return codes


def _is_valid(tensor: Managed) -> bool:
    try:
        import_tensor(tensor)
    except ValueError:
        return False
    return True


def _is_at(tensor: Any, address: int) -> bool:
    with contextlib.suppress(NotImplementedError), request(tensor, True).consumed() as lent:
        return lent.first_item() == address
    return False


def _view(memory: Array, shape: Ints, strides: Ints, start: int) -> Array:
    size = memory.itemsize
    return np.ndarray(shape, memory.dtype, memory, start * size, [size * step for step in strides])


def _deleter_calls(producer: Producer) -> int:
    """How often the deleter was called. Of several loans, one that was not released once counts."""
    deadline = time.monotonic() + _RELEASE_SECONDS
    gc.collect()
    while not all(loan.deleter_calls for loan in producer.loans) and time.monotonic() < deadline:
        time.sleep(0.05)
        gc.collect()
    for loan in producer.loans:
        if loan.misuse:
            raise RuntimeError(loan.misuse)
    return max((loan.deleter_calls for loan in producer.loans), key=lambda calls: calls != 1)
