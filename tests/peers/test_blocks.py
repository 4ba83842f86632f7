"""The reference beside ggml's C library, and what the reports say of real block formats."""

import numpy as np
import pytest
from tools.peers import REPORTS

from dtype_conformance.adapters import ggml
from dtype_conformance.areas.blocks.formats import block_size
from dtype_conformance.reports.differences import same_inputs
from dtype_conformance.reports.saved import read_report
from dtype_reference import ggml_decode, ggml_encode, nbytes
from dtype_reference.ggml.encoding import ENCODERS
from dtype_spec.arrays import REALS
from dtype_spec.dtypes import GROUPS


def report(name):
    return read_report(REPORTS / f"{name}.json")


@pytest.mark.parametrize("dtype", GROUPS["ggml"])
def test_random_bytes_decode_as_in_c(dtype):
    count = 2000 * block_size(dtype)
    data = np.random.default_rng(0).bytes(nbytes(dtype, count))
    ours, theirs = ggml_decode(dtype, data, count), ggml.ggml_decode(dtype, data, count)
    assert not REALS.differs(ours, theirs, "").any()


@pytest.mark.parametrize("dtype", ENCODERS)
def test_random_numbers_encode_as_in_c(dtype):
    random = np.random.default_rng(0)
    sizes = 2.0 ** random.integers(-20, 12, (2000, 1))
    reals = (random.normal(size=(2000, block_size(dtype))) * sizes).astype(np.float32)
    reals.view(np.uint32)[::2] &= 0xFFF80000  # few bits, so that many are ties
    assert ggml_encode(dtype, reals) == ggml.ggml_encode(dtype, reals)


@pytest.mark.parametrize("name", ["gguf", "ggml"])
def test_all_fifteen_types_are_decoded(name):
    decoded = [r for r in report(name).results if r.op == "ggml_decode"]
    assert {result.verdict for result in decoded} == {"passed"}
    assert len({result.dtypes for result in decoded}) == 15


@pytest.mark.parametrize(
    ("name", "mxfp4", "nvfp4"),
    [
        ("torchao", "floor", "torchao"),
        ("mlx", "rceil", "no-tensor-scale"),
        ("compressed-tensors", "even", "compressed-tensors"),
        ("gfloat", "floor", None),
    ],
)
def test_each_recipe_is_told(name, mxfp4, nvfp4):
    found = report(name).conventions
    assert (found["mxfp4 recipe"], found.get("nvfp4 recipe")) == (mxfp4, nvfp4)


def test_compare_says_who_gives_the_same_bytes():
    rows = dict(same_inputs([report(name) for name in ("torchao", "gfloat", "mlx")]))
    torchao, gfloat, mlx = rows["mxfp4, 1,536 weights"]
    assert torchao == gfloat != mlx
    assert "at row 0, column" in mlx
