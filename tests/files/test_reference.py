"""The reference's parsers meet strangers' files: any bytes give a header or a `FileError`."""

import contextlib
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tools.mutmut_gate.files import CASES, outcome

from dtype_reference.files import FileError, npy, read_header, read_tensor, write_tensors

MATRIX = "float32", (2, 3), bytes(range(24))
TENSORS = {"matrix": MATRIX, "row": ("int8", (3,), b"\xff\1\2")}
NIBBLES = {"nibbles": ("int4", (3,), b"\xe1\x0d")}
METADATA = {"tokens": ["a", "bc"], "nested": [np.arange(2)], "flag": np.True_}
SOUND = {
    "safetensors": ("safetensors", TENSORS, {"a": "b"}),
    "gguf": ("gguf", TENSORS | {"blocks": ("ggml_q4_0", (2, 32), bytes(36))}, METADATA),
    "npy": ("npy", {"": MATRIX}),
    **{
        f"onnx-{place}": ("onnx", TENSORS | NIBBLES, {"a": "b"}, place)
        for place in ("raw", "typed", "external")
    },
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_literal_case(case):
    assert repr(outcome(case)) == repr(case[1])


@pytest.fixture(scope="module", params=SOUND)
def sound(request, tmp_path_factory):
    """A file's path, format, tensors and bytes."""
    format, tensors, *rest = SOUND[request.param]
    path = tmp_path_factory.mktemp("sound") / "model"
    write_tensors(path, format, tensors, *rest)
    return path, format, tensors, path.read_bytes()


def rewrite(path, content):
    """Some file systems wait for the disk when a file is overwritten."""
    path.unlink()
    path.write_bytes(content)


def read_all(path, format=None):
    entries = read_header(path, format).tensors
    return {name: (e.dtype, e.shape, read_tensor(e)) for name, e in entries.items()}


def test_any_range_is_read_from_an_entry_that_another_process_was_sent(sound):
    path, format, tensors, content = sound
    rewrite(path, content)
    header = pickle.loads(pickle.dumps(read_header(path)))
    assert (header.format, read_all(path)) == (format, tensors)
    for name, (_, _, data) in tensors.items():
        for start in range(len(data)):
            assert read_tensor(header.tensors[name], start, start + 1) == data[start : start + 1]


def test_a_file_that_is_cut_anywhere_never_gives_a_wrong_tensor(sound):
    path, format, tensors, content = sound
    for length in range(len(content)):
        rewrite(path, content[:length])
        with contextlib.suppress(FileError):
            assert read_all(path, format) == tensors


NUMBERS = st.sampled_from([0, 1, 2**31, 2**32 - 1, 2**40, 2**63, 2**64 - 1])
NEW_BYTES = st.binary(max_size=3) | NUMBERS.map(lambda number: number.to_bytes(8, "little"))


@settings(max_examples=100)
@given(st.lists(st.tuples(st.integers(0, 400), NEW_BYTES, st.booleans()), min_size=1, max_size=3))
def test_any_damage_gives_sound_entries_or_a_file_error(sound, edits):
    path, format, _, content = sound
    damaged = bytearray(content)
    for place, new, is_inserted in edits:
        start = place % len(content)
        damaged[start : start if is_inserted else start + len(new)] = new
    rewrite(path, damaged)
    with contextlib.suppress(FileError):
        for entry in read_header(path, format).tensors.values():
            assert len(read_tensor(entry)) == entry.size


def gguf_start(tensors, keys):
    return b"GGUF\3\0\0\0" + tensors.to_bytes(8, "little") + keys.to_bytes(8, "little")


GIGABYTE = (2**30).to_bytes(8, "little")
ARRAY_KEY = gguf_start(0, 1) + b"\1" + bytes(7) + b"k\x09\0\0\0"


@pytest.mark.parametrize(("file_size", "kind"), [(1000, "truncated"), (2**32, "limit")])
@pytest.mark.parametrize(
    "start",
    [
        GIGABYTE + b"{",
        gguf_start(2**30, 0),
        gguf_start(0, 2**30),
        gguf_start(0, 1) + GIGABYTE,
        ARRAY_KEY + b"\0\0\0\0" + GIGABYTE,
        ARRAY_KEY + b"\x08\0\0\0" + GIGABYTE,
        b"\x93NUMPY\2\0" + GIGABYTE[:4],
    ],
    ids=["safetensors", "tensors", "keys", "string", "numbers", "strings", "npy"],
)
def test_a_claim_of_a_gigabyte_costs_no_memory(tmp_path, start, file_size, kind):
    with (tmp_path / "model").open("wb") as file:
        file.write(start)
        file.truncate(file_size)
    tracemalloc.start()
    with pytest.raises(FileError) as refusal:
        read_header(tmp_path / "model")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    (tmp_path / "model").unlink()
    assert (refusal.value.kind, peak < 2**20) == (kind, True)


def test_nothing_in_a_npy_file_is_run(tmp_path):
    class Writing:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    np.save(tmp_path / "pickle.npy", np.array([Writing()]))
    code = (
        f"{{'descr': open('{tmp_path}/ran', 'w') and '<f4', 'fortran_order': False, 'shape': ()}}"
    )
    (tmp_path / "code.npy").write_bytes(npy.write_header(code, b"\1\0", 64) + bytes(4))
    for name, kind in ("pickle.npy", "unsupported"), ("code.npy", "malformed"):
        with pytest.raises(FileError) as refusal:
            read_all(tmp_path / name)
        assert refusal.value.kind == kind
    assert not (tmp_path / "ran").exists()
