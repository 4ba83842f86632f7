"""Sound loaders and savers pass, however they go about it, and faulty ones do not."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import dtypeproof
from dtype_conformance.fuzz.case import case_text
from dtype_conformance.fuzz.search import Fuzzer
from dtype_conformance.session import Session
from dtype_conformance.targets.implementation import InProcess
from dtype_reference.files import gguf, npy, onnx_proto, read_header, read_tensor, write_tensors
from dtype_reference.files import safetensors as st
from dtype_reference.files.parts import read_rows
from dtype_spec import disk
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import load_spec
from in_process import run, verdicts
from program import command

TYPES = {"safetensors": st.TYPES, "gguf": gguf.TYPES, "onnx": onnx_proto.TYPES, "npy": npy.TYPES}


def load(format, path, name):
    entry = read_header(path, format).tensors[name]
    return entry.dtype, entry.shape, read_tensor(entry)


def failed(pattern, **functions):
    return {o.check.id for o in run(pattern, **functions)[0] if o.result.is_failure}


@pytest.mark.parametrize("format", TYPES)
def test_each_type_of_a_format_has_its_checks(spec, format):
    starts = [f"file/load/{format}", f"file/save/{format}"]
    starts += ["file/load/onnx/typed"] if format == "onnx" else []
    wanted = {f"{start}/{dtype}" for start in starts for dtype in TYPES[format].values()}
    assert wanted - spec.grid_points.keys() == set()


def test_a_library_may_refuse_with_an_exception_of_its_own():
    class TheirError(Exception):
        pass

    def load_tensor(format, path, name):
        try:
            return load(format, path, name)
        except ValueError:
            raise TheirError from None

    assert verdicts("file/damage", load_tensor=load_tensor) == {"passed"}


@pytest.mark.parametrize("pattern", ["file/damage", "file/view", "file/lacked"])
def test_to_refuse_everything_is_no_pass(pattern):
    def refuse(format, path, _, view="whole"):
        raise NameError

    assert verdicts(pattern, load_tensor=refuse, save_tensors=refuse) == {"failed"}


def test_only_in_gguf_do_leading_ones_not_count():
    def load_tensor(format, path, name):
        dtype, shape, data = load(format, path, name)
        return dtype, (1,) * (4 - len(shape)) + shape, data

    ids = {f"file/load/{format}/shapes/ranks" for format in TYPES if format != "gguf"}
    assert failed("file/load/*/shapes/ranks", load_tensor=load_tensor) == ids


@pytest.mark.parametrize("onnx_data", ["typed", "external"])
def test_a_saver_may_write_other_bytes_than_the_reference(onnx_data):
    def save_tensors(format, path, tensors):
        metadata = {"general.alignment": np.uint32(128)} if format == "gguf" else {"k": "v"}
        backwards = dict(tensors.popitem() for _ in range(len(tensors)))
        write_tensors(path, format, backwards, {} if format == "npy" else metadata, onnx_data)
        return "whatever it likes"

    patterns = "file/save/*/tensors", "file/save/*int4", "file/structure"
    assert verdicts(patterns, save_tensors=save_tensors) == {"passed"}


def test_the_spare_bits_of_a_saved_tensor_do_not_count():
    def save_tensors(format, path, tensors):
        for name, (dtype, shape, data) in tensors.items():
            if math.prod(shape) % 2:
                tensors[name] = dtype, shape, data[:-1] + bytes([data[-1] | 0xF0])
        write_tensors(path, format, tensors)

    patterns = "file/save/onnx/int4", "file/save/onnx/int8"
    assert failed(patterns, save_tensors=save_tensors) == {"file/save/onnx/int8"}


@pytest.mark.parametrize(
    ("change", "note"),
    [
        (lambda tensors: None, "the file is missing"),
        (lambda tensors: {}, "it lacks 'a'"),
        (lambda tensors: tensors | {"b": tensors["a"]}, "it also has 'b'"),
        (lambda tensors: {"a": ("int32", *tensors["a"][1:])}, "should read back as float32"),
        (lambda tensors: {"a": ("float32", (3, 2), tensors["a"][2])}, "as float32 (2, 3)"),
        (lambda tensors: {"a": ("float32", (2, 3), bytes(24))}, "its byte 2 is 00, not 80"),
    ],
)
def test_a_wrong_file_is_told_in_words(change, note):
    def save_tensors(format, path, tensors):
        if (changed := change(tensors)) is not None:
            write_tensors(path, format, changed)

    [outcome], _ = run("file/save/safetensors/matrix", save_tensors=save_tensors)
    assert (outcome.result.verdict, note in outcome.result.example.note) == ("failed", True)


def test_a_failure_holds_no_temporary_path():
    paths = set()

    def load_tensor(format, path, name):
        paths.add(path)
        raise OSError(f"cannot open {path}")

    [one], [other] = (run("file/load/npy/matrix", load_tensor=load_tensor)[0] for _ in "12")
    assert (len(paths), {type(path) for path in paths}) == (2, {str})
    assert one.result == other.result
    assert one.result.example.got == "a refusal: OSError: cannot open model.npy"
    assert "<a file of 152 bytes with a matrix>" in one.result.example.input


def test_a_far_tensor_takes_next_to_no_room():
    sizes = []

    def load_tensor(format, path, name):
        sizes.extend((f.stat().st_size, f.stat().st_blocks) for f in Path(path).parent.iterdir())
        return load(format, path, name)

    assert verdicts("file/far/*/past-2GiB", load_tensor=load_tensor) == {"passed"}
    assert max(size for size, _ in sizes) > 2**31
    assert max(blocks for _, blocks in sizes) < 1000


def test_a_disk_without_sparse_files_is_not_filled(monkeypatch):
    fstat = os.fstat

    class WithoutHoles:
        def __init__(self, descriptor):
            self._status = fstat(descriptor)
            self.st_blocks = math.ceil(self._status.st_size / 512)

        def __getattr__(self, name):
            return getattr(self._status, name)

    monkeypatch.setattr(os, "fstat", WithoutHoles)
    [outcome], _ = run("file/far/gguf/past-4GiB", load_tensor=load)
    assert outcome.result.verdict == "unsupported"
    assert "this disk keeps no sparse files" in outcome.result.detail


def test_to_run_out_of_memory_is_excused_only_on_a_file_of_gigabytes():
    def load_tensor(format, path, name):
        raise MemoryError

    assert verdicts("file/far/gguf/past-4GiB", load_tensor=load_tensor) == {"unsupported"}
    assert verdicts("file/load/gguf/matrix", load_tensor=load_tensor) == {"failed"}


def test_no_file_is_made_for_an_adapter_without_these_functions(monkeypatch):
    monkeypatch.delattr(disk, "temporary_folder")
    assert verdicts("file/", nbytes=lambda dtype, count: 0) == {"unsupported"}


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ('{ beside = { "../x" = [] } }', "is not a path within"),
        ('{ beside = { "/x" = [] } }', "is not a path within"),
        ("{ bytes = [{ zeros = 1_000_000_000_000 }] }", "16 GiB at most"),
        ('{ bytes = "00" }', "expected a list"),
    ],
)
def test_a_spec_file_cannot_reach_out_of_its_folder_or_fill_the_disk(write, path, cause):
    call = f'op = "save_tensors", format = "npy", tensors = {{}}, path = {path}'
    text = f'version = 1\n[case.own]\nrule = "file/save"\ncalls = [{{ {call} }}]'
    with pytest.raises(NoVerdictError, match=cause):
        load_spec([write("own.toml", text)])


CARELESS = """
    import numpy as np

    def load_tensor(format, path, name):
        if format != "npy":
            raise NotImplementedError
        array = np.load(path)
        return array.dtype.name, array.shape, array.astype(array.dtype.name).tobytes("A")

    def save_tensors(format, path, tensors, view="whole"):
        dtype, shape, data = tensors.get("", ("", (), b""))
        if dtype != "float32" or view == "sliced":
            raise NotImplementedError
        np.save(path, np.frombuffer(data, dtype).reshape(shape[:: 1 if view == "whole" else -1]))
    """


@pytest.mark.parametrize("is_program", [False, True])
def test_a_reproduction_makes_its_own_file(cli, write, tmp_path, is_program):
    adapter = write("careless.py", CARELESS)
    target = ["--command", command(adapter)] if is_program else [adapter]
    checks = "-k", "file/load/npy/fortran-order", "-k", "file/view/npy/transposed"
    findings = cli("check", *target, *checks, report=True).report["findings"]
    assert [finding["subject"] for finding in findings] == ["load_tensor", "save_tensors"]
    assert findings[0]["title"] == "It ignores fortran_order"
    shell = ["sh", "-c"] if is_program else [sys.executable, "-c"]
    loaded, saved = (
        subprocess.check_output([*shell, finding["reproduction"]], cwd=tmp_path, text=True)
        for finding in findings
    )
    by_columns = np.float32([1, 4, 2, 5, 3, 6]).tobytes()
    assert (by_columns.hex() if is_program else repr(by_columns)) in loaded
    assert "NUMPY" in saved.replace(" ", "")


def test_fuzzing_gives_a_case_that_fails_again(write):
    def load_tensor(format, path, name):
        dtype, shape, data = load(format, path, name)
        return dtype, shape, data[::-1] if len(shape) == 3 else data

    session = Session(InProcess(SimpleNamespace(load_tensor=load_tensor)), load_spec())
    found = next(Fuzzer(session, "file/load/gguf/float32").search(seed=0, seconds=60))
    case_id, text = case_text(found, session)
    spec = load_spec([write("found.toml", f"version = 1\n{text}")])
    again = Session(session.implementation, spec)
    assert [again.run(check).result.verdict for check in again.checks(case_id)] == ["failed"]


def test_export_writes_each_file_with_what_it_holds(cli, tmp_path):
    assert "and vectors.json" in cli("export", "--files", "out").output
    folder = tmp_path / "out"
    checks = json.loads((folder / "vectors.json").read_text())["checks"]
    calls = [call for check in checks for call in check["calls"]]
    assert {call["args"]["format"] for call in calls} == set(TYPES)
    for call in (call for call in calls if not call["args"]["row_count"]):
        arguments = call["args"]["format"], folder / call["args"]["path"], call["args"]["name"]
        if call["refusal"] == "required":
            with pytest.raises(ValueError):  # noqa: PT011
                load(*arguments)
        else:
            dtype, shape, data = load(*arguments)
            loaded = {"dtype": dtype, "shape": list(shape), "data": data.hex()}
            assert call["outcomes"] == [{"any_of": [loaded]}]
    assert "exists" in cli("export", "--files", "out").output
    assert "has a file to load" in cli("export", "--files", "other", "-k", "size/").output
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def _tiles_only(array):
    tiled = np.zeros_like(array)
    whole = tuple(slice(length // 32 * 32 or length) for length in array.shape)
    tiled[whole] = array[whole]
    return tiled


@pytest.mark.parametrize(
    "misread",
    [
        lambda array: array,
        lambda a: a.ravel("K").reshape(a.shape) if a.ndim > 2 else a,
        lambda a: _tiles_only(a) if np.isfortran(a) else a,
        lambda a: a.view(a.dtype.newbyteorder("<")) if a.itemsize == 2 else a,
        lambda a: a.view(a.dtype.newbyteorder("<")) if np.isfortran(a) else a,
        lambda a: a.view(a.dtype.newbyteorder("<")) if a.size > 4096 else a,
    ],
    ids=["sound", "rank 3", "tiles", "two bytes", "both orders", "long"],
)
def test_each_order_of_npy_comes_in_each_width_and_size(request, misread):
    def load_tensor(format, path, name):
        array = misread(np.load(path))
        return array.dtype.name, array.shape, array.astype(array.dtype.name).tobytes()

    is_sound = request.node.callspec.id == "sound"
    assert (failed("file/load/npy/", load_tensor=load_tensor) == set()) == is_sound


def test_a_view_has_a_tail_after_its_tiles():
    def save_tensors(format, path, tensors, view="whole"):
        [(dtype, shape, data)] = tensors.values()
        array = np.frombuffer(data, dtype).reshape(shape)
        np.save(path, array if view == "whole" else _tiles_only(array.T))

    assert failed("file/view/npy/transposed", save_tensors=save_tensors) != set()


def test_a_vocabulary_is_past_16_bits():
    def load_tensor(format, path, name):
        if len(read_header(path, format).metadata.get("tokenizer.ggml.tokens", ())) >= 2**16:
            raise ValueError("too many")
        return load(format, path, name)

    found = failed("file/load/gguf/header/", load_tensor=load_tensor)
    assert found == {"file/load/gguf/header/large-vocabulary"}


def test_a_savers_title_blames_the_size_and_not_the_dtype():
    def save_tensors(format, path, tensors):
        if any(len(data) > 2**20 for _, _, data in tensors.values()):
            raise ValueError("too large")
        write_tensors(path, format, tensors)

    module = SimpleNamespace(save_tensors=save_tensors)
    [finding] = dtypeproof.check(module, pattern="file/save/npy").findings
    assert finding.title == "It refuses to save a .npy file when given large tensors"


def test_one_file_that_cannot_be_read_is_like_any_other():
    def save_tensors(format, path, tensors):
        write_tensors(path, format, tensors)
        Path(path).write_bytes(Path(path).read_bytes()[:40])

    module = SimpleNamespace(save_tensors=save_tensors)
    findings = dtypeproof.check(module, pattern="file/save/gguf").findings
    assert [finding.fault for finding in findings] == [None]


def test_refusals_in_many_wordings_are_one_finding():
    def load_tensor(format, path, name):
        dtype, shape, _ = load(format, path, name)
        raise ValueError("x" * len(shape) + " y" * len(dtype))

    module = SimpleNamespace(load_tensor=load_tensor)
    [finding] = dtypeproof.check(module, pattern="file/load/npy").findings
    assert finding.title == "It refuses a valid .npy file, even one with a plain matrix"


def test_a_fault_of_slices_says_so():
    def wrong_rows(*args):
        dtype, shape, data = read_rows(*args)
        return dtype, shape, data[::-1]

    def load_tensor(format, path, name, first_row=0, row_count=0):
        entry = read_header(path, format).tensors[name]
        return wrong_rows(entry, first_row, row_count) if row_count else load(format, path, name)

    module = SimpleNamespace(load_tensor=load_tensor)
    [finding] = dtypeproof.check(module, pattern="file/rows/gguf").findings
    assert "from some rows of a GGUF file" in finding.title
