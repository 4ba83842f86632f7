"""The reference reads what each format's maker writes, and writes what the maker reads.

The last tests confirm the makers' faults by direct calls, which share no code with ours.
"""

import ctypes
import json
import math
import os

import gguf
import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest
import safetensors
import safetensors.numpy
import safetensors.torch
import torch
from onnx import helper, numpy_helper

from dtype_reference import pack, tensor_nbytes, unpack
from dtype_reference.dtypes import lookup_any
from dtype_reference.files import gguf as our_gguf
from dtype_reference.files import npy, onnx_proto, read_header, read_tensor, write_tensors
from dtype_reference.files import safetensors as our_safetensors


def tensor(dtype, *shape):
    """No byte has bit 6 set, so there is no NaN, whose payload a library may change."""
    random = np.random.default_rng(0)
    mask = 1 if dtype == "bool" else 0xBF
    data = (random.integers(256, size=tensor_nbytes(dtype, shape), dtype=np.uint8) & mask).tobytes()
    if not lookup_any(dtype).struct:
        data = pack(dtype, unpack(dtype, data, math.prod(shape)))
    return dtype, shape, data


def read_all(path):
    entries = read_header(path).tensors
    return {name: (e.dtype, e.shape, read_tensor(e)) for name, e in entries.items()}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


def test_safetensors_reads_each_type(path):
    tensors = {f"ü.{dtype}": tensor(dtype, 3, 4) for dtype in our_safetensors.TYPES.values()}
    tensors |= {"scalar": tensor("int16"), "empty": tensor("float32", 2, 0)}
    write_tensors(path, "safetensors", tensors, {"format": "pt"})
    theirs = dict(safetensors.deserialize(path.read_bytes()))
    types = our_safetensors.TYPES
    assert {n: (types[t["dtype"]], tuple(t["shape"]), t["data"]) for n, t in theirs.items()} == (
        tensors
    )
    assert safetensors.safe_open(path, "np").metadata() == {"format": "pt"}


def test_safetensors_writes_the_same_bytes_for_each_type_of_torch(path, tmp_path):
    tensors = {d: tensor(d, 3, 4) for d in our_safetensors.TYPES.values() if "float6" not in d}
    theirs = {
        dtype: torch.frombuffer(bytearray(data), dtype=torch.uint8)
        .view(getattr(torch, dtype.replace("e2m1fn", "e2m1fn_x2")))
        .reshape(3, -1)
        for dtype, (_, _, data) in tensors.items()
    }
    safetensors.torch.save_file(theirs, path, {"format": "pt"})
    assert read_all(path) == tensors
    assert read_header(path).metadata == {"format": "pt"}
    write_tensors(tmp_path / "ours", "safetensors", tensors, {"format": "pt"})
    assert (tmp_path / "ours").read_bytes() == path.read_bytes()


def test_a_type_of_safetensors_that_we_lack_hides_no_other_tensor(path):
    theirs = {"a": torch.ones(2, dtype=torch.complex64), "b": torch.ones(1, dtype=torch.uint8)}
    safetensors.torch.save_file(theirs, path)
    a, b = read_header(path).tensors.values()
    assert (a.dtype, a.type_id, a.size, read_tensor(b)) == (None, "C64", 16, b"\1")


def ggml_type(dtype):
    name = dtype.removeprefix("ggml_").replace("float", "f").replace("int", "i")
    return gguf.GGMLQuantizationType[name.upper()]


GGUF_TENSORS = {dtype: tensor(dtype, 2, 3, 256) for dtype in our_gguf.TYPES.values()}
del GGUF_TENSORS["ggml_q2_0"]  # which is newer than these releases of gguf and ggml
NUMBERS = {
    gguf.GGUFValueType[name.upper()]: np.dtype(name).type(1 if name == "bool" else 100)
    for name in "uint8 int8 uint16 int16 uint32 int32 uint64 int64 float32 float64 bool".split()  # noqa: SIM905
}


def test_gguf_reads_each_type_and_all_metadata(path):
    metadata = {f"one.{kind.name.lower()}": number for kind, number in NUMBERS.items()}
    metadata |= {f"two.{kind.name.lower()}": np.full(2, n) for kind, n in NUMBERS.items()}
    metadata |= {"tokens": ["a", "", "ü"], "general.alignment": np.uint32(128)}
    write_tensors(path, "gguf", GGUF_TENSORS, metadata)
    reader = gguf.GGUFReader(path)
    assert {
        t.name: (t.tensor_type, tuple(t.shape[::-1]), t.data.tobytes()) for t in reader.tensors
    } == {name: (ggml_type(d), shape, data) for name, (d, shape, data) in GGUF_TENSORS.items()}
    for kind, number in NUMBERS.items():
        one, two = (reader.fields[f"{n}.{kind.name.lower()}"] for n in ("one", "two"))
        assert (one.types, one.contents()) == ([kind], number)
        assert (two.types[1:], two.contents()) == ([kind], [number] * 2)
    assert reader.fields["tokens"].contents() == ["a", "", "ü"]


def test_we_read_what_gguf_writes(path):
    tokens = [f"tökén{n}" for n in range(250_000)]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_custom_alignment(64)
    writer.add_token_list(tokens)
    writer.add_array("nested", [[1, 2], [3]])
    for kind, number in NUMBERS.items():
        writer.add_key_value(kind.name.lower(), number.item(), kind)
    for dtype, (_, _, data) in GGUF_TENSORS.items():
        rows = np.frombuffer(data, np.uint8).reshape(2, 3, -1)
        writer.add_tensor(dtype, rows, raw_dtype=ggml_type(dtype))
    writer.add_tensor("q8_1", np.zeros((2, 40), np.uint8), raw_dtype=ggml_type("q8_1"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()

    _, entries, metadata = read_header(path)
    lacked = entries.pop("q8_1")
    assert (lacked.dtype, lacked.type_id, lacked.shape) == (None, 9, (2, 32))
    assert {name: (e.dtype, e.shape, read_tensor(e)) for name, e in entries.items()} == GGUF_TENSORS
    assert metadata["tokenizer.ggml.tokens"] == tokens
    assert [inner.tolist() for inner in metadata["nested"]] == [[1, 2], [3]]
    for kind, number in NUMBERS.items():
        assert repr(metadata[kind.name.lower()]) == repr(number)


def test_ggml_finds_each_tensor_where_we_do(path):
    class Parameters(ctypes.Structure):
        _fields_ = ("no_alloc", ctypes.c_bool), ("context", ctypes.c_void_p)

    write_tensors(path, "gguf", GGUF_TENSORS)
    ggml = ctypes.CDLL(os.environ["GGML_LIBRARY"])
    ggml.gguf_init_from_file.restype = ctypes.c_void_p
    file = ctypes.c_void_p(ggml.gguf_init_from_file(bytes(path), Parameters(True, None)))
    assert file.value
    for index, entry in enumerate(read_header(path).tensors.values()):
        which = file, ctypes.c_int64(index)
        offset = ggml.gguf_get_data_offset(file) + ggml.gguf_get_tensor_offset(*which)
        assert (offset, ggml.gguf_get_tensor_size(*which)) == (entry.offset, entry.size)
        assert ggml.gguf_get_tensor_type(*which) == entry.type_id
    ggml.gguf_free(file)


ONNX_TENSORS = {
    f"{dtype} {shape}": tensor(dtype, *shape)
    for dtype in onnx_proto.TYPES.values()
    for shape in [(3, 5), (), (0, 2)]
}


def as_array(dtype, shape, data):
    """As ml_dtypes keeps it, with a byte for each element that is narrower."""
    bits = lookup_any(dtype).bits
    return unpack(f"uint{bits}", data, math.prod(shape)).view(dtype).reshape(shape)


@pytest.mark.parametrize("onnx_data", ["raw", "typed", "external"])
def test_onnx_reads_each_type(path, onnx_data):
    write_tensors(path, "onnx", ONNX_TENSORS, {"author": "ü"}, onnx_data)
    onnx.checker.check_model(path, full_check=True)
    model = onnx.load(path, format="protobuf")
    assert [(pair.key, pair.value) for pair in model.metadata_props] == [("author", "ü")]
    assert [initializer.name for initializer in model.graph.initializer] == list(ONNX_TENSORS)
    for initializer in model.graph.initializer:
        theirs, ours = numpy_helper.to_array(initializer), as_array(*ONNX_TENSORS[initializer.name])
        assert (theirs.dtype, theirs.shape) == (ours.dtype, ours.shape)
        assert np.array_equal(theirs.astype(float), ours.astype(float), equal_nan=True)


@pytest.mark.parametrize("onnx_data", ["raw", "typed", "external"])
def test_we_read_what_onnx_writes(path, onnx_data):
    def initializer(name, array):
        if onnx_data != "typed":
            return numpy_helper.from_array(array, name)
        return helper.make_tensor(
            name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape, array
        )

    initializers = [initializer(name, as_array(*own)) for name, own in ONNX_TENSORS.items()]
    model = helper.make_model(helper.make_graph([], "graph", [], [], initializers))
    is_external = onnx_data == "external"
    onnx.save(model, path, "protobuf", save_as_external_data=is_external, size_threshold=0)
    assert read_all(path) == ONNX_TENSORS


def test_a_runtime_gives_our_initialisers_as_outputs(path):
    write_tensors(path, "onnx", {"a": tensor("float32", 2, 3)}, onnx_data="external")
    [output] = onnxruntime.InferenceSession(path).run(["a"], {})
    assert ("float32", output.shape, output.tobytes()) == tensor("float32", 2, 3)


@pytest.mark.parametrize("dtype", npy.TYPES.values())
@pytest.mark.parametrize("shape", [(), (5,), (0, 3), (2, 3, 4)], ids=json.dumps)
def test_numpy_in_both_directions(path, dtype, shape):
    ours = tensor(dtype, *shape)
    write_tensors(path, "npy", {"": ours})
    array = np.load(path)
    assert (array.dtype.name, array.shape, array.tobytes()) == ours
    swapped = array.astype(array.dtype.newbyteorder(">"), order="F")
    for theirs, version in (array, (1, 0)), (array.copy("F"), (2, 0)), (swapped, (3, 0)):
        with path.open("wb") as file:
            np.lib.format.write_array(file, theirs, version)
        assert read_all(path) == {"": ours}


def test_safetensors_scrambles_a_matrix_in_fortran_order():
    saved = safetensors.numpy.save({"a": np.asfortranarray([[1, 2], [3, 4]])})
    assert safetensors.numpy.load(saved)["a"].tolist() == [[1, 3], [2, 4]]


@pytest.mark.parametrize("dtype", [torch.float4_e2m1fn_x2, torch.float8_e8m0fnu])
def test_safetensors_loads_from_a_path_what_it_cannot_from_bytes(path, dtype):
    safetensors.torch.save_file({"a": torch.ones(2, dtype=torch.uint8).view(dtype)}, path)
    assert safetensors.torch.load_file(path)["a"].dtype == dtype
    with pytest.raises(KeyError):
        safetensors.torch.load(path.read_bytes())


def test_safetensors_cannot_slice_fp4(path):
    pairs = torch.ones(2, 4, dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    safetensors.torch.save_file({"a": pairs}, path)
    with pytest.raises(RuntimeError, match="shape"):
        safetensors.safe_open(path, "pt").get_slice("a")[:1]


def test_numpy_cannot_load_the_e5m2_that_it_saves(tmp_path):
    np.save(tmp_path / "a.npy", np.ones(1, ml_dtypes.float8_e5m2))
    with pytest.raises(ValueError, match="<f1"):
        np.load(tmp_path / "a.npy")
