"""NumPy passes with real capsules, and fails once a fault is planted between it and the harness."""

import ctypes

import numpy as np
import pytest

from dtype_conformance.adapters import numpy as numpy_adapter
from dtype_conformance.areas.dlpack import harness
from dtype_conformance.areas.dlpack.capsules import abi, terms
from dtype_conformance.areas.dlpack.capsules.consumer import Lent, request
from dtype_conformance.areas.dlpack.capsules.producer import Producer
from dtype_reference.dlpack.exchange import import_tensor
from in_process import run as run_in_process

KEPT = []


@pytest.fixture
def check(monkeypatch):
    """The results by id of NumPy's adapter, with some functions replaced, or removed by None."""
    monkeypatch.setattr(harness, "_RELEASE_SECONDS", 0)

    def run(pattern, **replaced):
        functions = vars(numpy_adapter) | replaced
        present = {name: value for name, value in functions.items() if value is not None}
        outcomes, _ = run_in_process(pattern, "strict", **present)
        return {outcome.check.id: outcome.result for outcome in outcomes}

    return run


class Tampered:
    """An array or a producer, each of whose capsules goes through `edit(struct, capsule)`."""

    def __init__(self, source, edit, **forced):
        self.source, self.edit, self.forced = source, edit, forced

    def __dlpack_device__(self):
        return self.source.__dlpack_device__()

    def __dlpack__(self, **options):
        capsule = self.source.__dlpack__(**options | self.forced)
        if abi.is_named(capsule, abi.VERSIONED):
            struct = abi.DLManagedTensorVersioned.from_address(
                abi.pointer_in(capsule, abi.VERSIONED)
            )
        else:
            struct = abi.DLManagedTensor.from_address(abi.pointer_in(capsule, abi.LEGACY))
        self.edit(struct, capsule)
        return capsule


def sets(**fields):
    def edit(struct, capsule):
        for name, value in fields.items():
            setattr(struct.dl_tensor if hasattr(struct.dl_tensor, name) else struct, name, value)

    return edit


def releases_early(struct, capsule):
    struct.deleter(ctypes.addressof(struct))
    struct.deleter = abi.Callback()


def consumer(edit):
    return {"from_dlpack": lambda producer: np.from_dlpack(Tampered(producer, edit))}


def producer(edit, **forced):
    def make_tensor(dtype, codes, read_only=False):
        return Tampered(numpy_adapter.make_tensor(dtype, codes, read_only), edit, **forced)

    return {"make_tensor": make_tensor}


def reexporter(edit):
    return {
        "from_dlpack": lambda producer: Tampered(np.from_dlpack(producer), edit),
        "read_tensor": None,
    }


def keeps_the_tensor(producer):
    KEPT.append(np.from_dlpack(producer))
    return KEPT[-1]


def leaves_the_capsule_unused(producer):
    capsules = []
    tensor = np.from_dlpack(Tampered(producer, lambda struct, capsule: capsules.append(capsule)))
    abi.rename(capsules[0], abi.VERSIONED)
    return tensor


def exports_without_a_reference(producer):
    tensor = np.from_dlpack(producer)
    borrowed = Tampered(Producer(producer.tensor), sets(data=tensor.ctypes.data))
    borrowed.tensor = tensor
    return borrowed


def refuses_everything(producer):
    producer.__dlpack__(max_version=(1, 4))
    raise BufferError("no")


def test_numpy_round_trips_a_bool_tensor():
    for version in "legacy", "1.4":
        lender = Producer(terms.managed("bool", version, (3,), (1,), b"\1\0\1"))
        array = np.from_dlpack(lender)
        lender.drop_capsules()
        assert (array.dtype, array.tolist()) == (bool, [True, False, True])
        with request(array, versioned=True).consumed() as lent:
            del array
            tensor = lent.read()
            assert lender.loans[0].deleter_calls == 0
        dtype, codes = import_tensor(tensor)
        assert (tensor.descriptor, dtype, codes.tolist()) == ((6, 8, 1), "bool", [1, 0, 1])
        assert lender.loans[0].deleter_calls == 1


@pytest.mark.parametrize("replaced", [{}, {"read_tensor": None}], ids=["read", "re-exported"])
def test_numpy_conforms(check, replaced):
    results = check("dlpack", **replaced)
    assert [result.id for result in results.values() if result.is_failure] == []
    for name in "bool/import", "strides/negative", "version/major-2", "deleter/refused":
        assert results[f"dlpack/{name}"].verdict == "passed"
    assert results["dlpack/negotiation/versions"].example.got.startswith("asks='1.")


FAULTS = {
    "dlpack/byte-offset/one-element": consumer(sets(byte_offset=0)),
    "dlpack/strides/transposed": consumer(sets(strides=None)),
    "dlpack/bool/import": consumer(sets(code=1)),
    "dlpack/version/major-2": consumer(sets(major=1)),
    "dlpack/bit-count/float4_e2m1fn/1.4": consumer(sets(code=1)),
    "dlpack/packed/fp4": consumer(sets(code=1, bits=8)),
    "dlpack/read-only/write": consumer(sets(flags=0)),
    "dlpack/bool/export": producer(sets(code=1)),
    "dlpack/export/transposed": producer(sets(strides=None)),
    "dlpack/export/slice": producer(sets(data=None)),
    "dlpack/export/reversed": producer(sets(strides=(ctypes.c_int64 * 1)(2**62 - 1))),
    "dlpack/export/float32/1.4": producer(sets(major=2)),
    "dlpack/export/int8/1.4": producer(sets(shape=None)),
    "dlpack/export/int16/1.4": producer(sets(lanes=0)),
    "dlpack/export-struct/1.4": producer(sets(minor=2, strides=None)),
    "dlpack/export-struct/legacy": producer(sets(), max_version=(1, 0)),
    "dlpack/export-flags/read-only": producer(sets(flags=0)),
    "dlpack/export-flags/copy": producer(sets(flags=0)),
}


class Cyclic:
    """An imported tensor that only the cycle collector frees. It cannot be exported."""

    def __init__(self, source, release, name=None):
        capsule = source.__dlpack__(max_version=(1, 4))
        lent = Lent(capsule)
        self.contents, self.struct, self.cycle = import_tensor(lent.read()), lent._struct, self
        self.release = release
        abi.rename(capsule, name or abi.USED[lent._name])

    def __del__(self):
        self.release(self.struct)


def cyclic(release, name=None):
    return {
        "from_dlpack": lambda source: Cyclic(source, release, name),
        "read_tensor": lambda tensor: tensor.contents,
    }


def releases(struct):
    struct.deleter(ctypes.addressof(struct))


def releases_at_once_too(source):
    tensor = Cyclic(source, releases)
    releases(tensor.struct)
    return tensor


@pytest.mark.parametrize("check_id", FAULTS)
def test_a_planted_fault_is_caught(check, check_id):
    assert check(check_id, **FAULTS[check_id])[check_id].verdict == "failed"


@pytest.mark.parametrize(
    ("route", "replaced", "outlives", "calls"),
    [
        ("imported", {"from_dlpack": keeps_the_tensor}, True, 0),
        ("imported", {"from_dlpack": leaves_the_capsule_unused}, False, 2),
        ("imported", consumer(releases_early), False, 1),
        ("exported", {"from_dlpack": exports_without_a_reference}, False, 1),
        ("unconsumed", reexporter(lambda struct, capsule: KEPT.append(capsule)), True, 0),
    ],
)
def test_a_wrong_release_is_caught(check, route, replaced, outlives, calls):
    (result,) = check(f"dlpack/deleter/{route}/1.4", **replaced).values()
    assert result.verdict == "failed"
    assert result.example.got == f"outlives={outlives}, deleter_calls={calls}"


@pytest.mark.parametrize(
    ("replaced", "got"),
    [
        (cyclic(releases) | {"from_dlpack": releases_at_once_too}, "deleter_calls=2"),
        (cyclic(lambda struct: struct.deleter(struct.manager_ctx)), "the deleter's argument"),
        (cyclic(releases, abi.USED[abi.LEGACY]), "not renamed to used_dltensor_versioned"),
    ],
)
def test_a_release_that_would_break_a_real_producer_is_caught(check, replaced, got):
    (result,) = check("dlpack/deleter/imported/1.4", **replaced).values()
    assert result.verdict == "failed"
    assert got in result.example.got


def test_a_tensor_without_a_deleter_is_freed_within_its_check(check):
    freed = []
    check("dlpack/deleter/null/1.4", **cyclic(freed.append))
    assert len(freed) == 1


def test_a_library_that_only_imports_is_not_accused(check):
    results = check("dlpack/deleter/*ted/1.4", **cyclic(releases))
    assert [result.verdict for result in results.values()] == ["passed", "unsupported"]


def test_a_consumer_may_ask_for_a_copy_of_read_only_memory(check):
    def from_dlpack(source):
        array = np.from_dlpack(source)
        return array if array.flags.writeable else np.from_dlpack(source, copy=True)

    (result,) = check("dlpack/read-only/write", from_dlpack=from_dlpack).values()
    assert result.verdict == "passed"
    lender = Producer(terms.plain("float32", "1.4", flags=1))
    assert from_dlpack(lender).flags.writeable


def test_a_flag_does_not_make_a_copy(check):
    (result,) = check("dlpack/export-flags/copy", **producer(sets(flags=2), copy=None)).values()
    assert result.verdict == "failed"
    assert "lent its own memory" in result.example.got


def test_read_only_memory_that_is_passed_on_as_writable_is_caught(check):
    (result,) = check("dlpack/read-only/write", **reexporter(sets(flags=0))).values()
    assert result.verdict == "failed"


def test_refusing_everything_passes_nothing(check):
    results = check("dlpack", from_dlpack=refuses_everything, make_tensor=None)
    assert {result.verdict for result in results.values()} == {"unsupported", "unspecified"}
    assert "even without the fault" in results["dlpack/version/major-2"].detail


def test_a_legacy_library_passes_no_versioned_check(check):
    results = check(
        "dlpack",
        from_dlpack=lambda source: np.from_dlpack(Tampered(source, sets(), max_version=None)),
        **producer(sets(), max_version=None),
    )
    passed = [name for name, result in results.items() if result.verdict == "passed"]
    assert "dlpack/import/float32/legacy" in passed
    assert not [name for name in passed if "/1." in name or "version" in name or "flags" in name]
    assert not any(result.is_failure for result in results.values())
    assert results["dlpack/negotiation/versions"].example.got == "asks='legacy', gives='legacy'"


def test_a_library_that_copies_is_not_accused_nor_passed_unseen(check):
    results = check("dlpack", from_dlpack=lambda producer: np.from_dlpack(producer).copy())
    assert not any(result.is_failure for result in results.values())
    assert results["dlpack/deleter/imported/1.4"].verdict == "passed"
    assert results["dlpack/deleter/unconsumed/1.4"].verdict == "unsupported"
    assert results["dlpack/read-only/write"].verdict == "unsupported"


class PassesOn:
    """A library that keeps a capsule's fields as they came, and never looks at an element."""

    def __init__(self, source, **changed):
        with request(source, versioned=True).consumed() as lent:
            self.__dlpack__ = Producer(lent.read()._replace(**changed)).__dlpack__


def test_the_harness_does_not_unpack_for_a_library(check):
    def verdict(check_id, **changed):
        functions = {"from_dlpack": lambda source: PassesOn(source, **changed), "read_tensor": None}
        return check(check_id, **functions)[check_id].verdict

    assert verdict("dlpack/import/matrix/1.4") == "passed"
    assert verdict("dlpack/padded/uint4") == "unsupported"
    assert verdict("dlpack/padded/uint4", flags=0) == "failed"


def test_a_mistake_in_the_adapter_is_named(check):
    (result,) = check("dlpack/bool/import", read_tensor=lambda tensor: tensor).values()
    assert "`read_tensor` must return" in result.example.got
    (result,) = check("dlpack/bool/import", from_dlpack=lambda: None).values()
    assert "`from_dlpack` ignored the producer: TypeError" in result.example.got


def test_a_copy_with_an_index_of_16_bits_fails_only_in_the_large_shapes(check):
    def from_dlpack(producer):
        tensor = np.from_dlpack(producer)
        return np.resize(tensor.ravel()[: 2**16], tensor.shape)

    results = check("import/uint8/legacy", from_dlpack=from_dlpack)
    failed = {id_.rpartition("/")[2] for id_, result in results.items() if result.is_failure}
    assert (len(results), failed) == (4, {"ragged", "layer"})
