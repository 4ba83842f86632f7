"""A built-in adapter's answers are its library's, and too old a release gets no verdict."""

import re
import tomllib
from pathlib import Path

import gfloat
import jax.numpy as jnp
import ml_dtypes
import mlx.core
import numpy as np
import onnx.numpy_helper
import onnx.reference
import onnxruntime
import pyarrow
import pytest
import safetensors.numpy
import safetensors.torch
import torch
import tvm_ffi
from bitsandbytes import functional
from compressed_tensors.compressors import MXFP4PackedCompressor
from gguf import GGUFReader, GGUFWriter, quants
from torchao.prototype.mx_formats import mx_tensor

from dtype_conformance.adapters import BUILTIN, load
from dtype_conformance.adapters.releases import OLDEST, oldest_release
from dtype_conformance.session import Session
from dtype_conformance.targets.implementation import InProcess
from dtype_conformance.targets.process import Process
from dtype_conformance.targets.target import find_target
from dtype_spec.operations import OPERATIONS

ROOT = Path(__file__).parents[2]
# mlir-tosa needs a program, and torch-cuda is torch's adapter on a GPU.
LIBRARIES = [name for name in BUILTIN if name not in ("reference", "mlir-tosa", "torch-cuda")]
ADAPTERS = ROOT / "conformance" / "dtype_conformance" / "adapters"
IN_SEVERAL_MODULES = [n for n in LIBRARIES if any(ADAPTERS.glob(f"{n.replace('-', '_')}/[!_]*.py"))]


def operations(name):
    module = load(name)
    return {op: getattr(module, op) for op in OPERATIONS if hasattr(module, op)}


@pytest.mark.parametrize("name", LIBRARIES)
def test_no_operation_is_imported_from_the_reference(name):
    homes = {getattr(f, "func", f).__module__ for f in operations(name).values()}
    assert homes
    for home in homes:
        assert re.match(r"dtype_conformance\.adapters\.(?!reference)", home)


@pytest.mark.parametrize("name", LIBRARIES)
def test_no_private_name_of_a_library_is_used(name):
    stem = name.replace("-", "_")
    files = [
        *ADAPTERS.glob(f"{stem}.py"),
        *ADAPTERS.glob(f"{stem}_*.py"),
        *ADAPTERS.glob(f"{stem}/*.py"),
    ]
    assert files
    for file in files:
        private = re.findall(r"\b(?!self\b)\w+\._[a-zA-Z]\w*", file.read_text("utf-8"))
        # torch has no other names for these kernels, and quantising libraries call them so.
        assert all(re.match(r"torch\._(\w+_mm|convert_weight_to_int4pack)", n) for n in private)


@pytest.mark.parametrize(
    ("private", "lost"),
    [
        ("_int_mm", "integer-matmul/saturation/uint8/by-int8/one-pair"),
        ("_weight_int8pack_mm", "matmul/sparse/int8/least-code"),
        ("_weight_int4pack_mm_for_cpu", "matmul/conventions/uint4/activations-midpoint-block32"),
        ("_scaled_mm", "matmul/sparse/e4m3/row-scales"),
    ],
)
def test_a_private_name_that_torch_drops_costs_only_its_own_checks(
    spec, monkeypatch, private, lost
):
    session = Session(InProcess(load("torch")), spec, "standard")
    [check], [other] = session.checks(lost), session.checks("cast/from-bool/int32/true")
    assert session.run(check).result.verdict == "passed"
    monkeypatch.delattr(f"torch.{private}")
    assert session.run(check).result.verdict == "unsupported"
    assert session.run(other).result.verdict == "passed"


@pytest.mark.parametrize("name", IN_SEVERAL_MODULES)
def test_the_worker_offers_what_each_module_of_an_adapter_defines(name):
    with Process(find_target(name)) as worker:
        assert worker.greeting.operations.keys() >= operations(name).keys()


def test_ml_dtypes_is_not_asked_for_numpys_work():
    assert not {"nbytes", "tensor_nbytes", "pack", "unpack"} & operations("ml_dtypes").keys()


def broken(*arguments, **options):
    raise RuntimeError("sabotaged")


CAST = "cast/exact/float32/from-int8"
DECODE, ENCODE = "block/decode/mxfp4/every-code", "block/error/mxfp4/amax-5.5"


@pytest.mark.parametrize(
    ("name", "pattern", "owner", "attribute"),
    [
        ("numpy", "pack/bool1/first-bit", np, "packbits"),
        ("numpy", "unpack/bool1/dirty-padding", np, "unpackbits"),
        ("ml_dtypes", "size/int4/bits-each", ml_dtypes, "iinfo"),
        ("pyarrow", "pack/int32/extremes", pyarrow, "array"),
        ("pyarrow", "unpack/uint32/top-bit", pyarrow, "py_buffer"),
        ("pyarrow", "size/bool1/n9", pyarrow, "array"),
        ("torch", "size/bool/n9", torch, "empty"),
        ("torch", CAST, torch.Tensor, "to"),
        ("torch", "quant/nearest/uint8/both-signs", torch, "quantize_per_tensor"),
        ("torch", "quant/dequantize/int8", torch.Tensor, "dequantize"),
        ("jax", CAST, jnp, "asarray"),
        ("onnx", "pack/int4/nibbles", onnx.numpy_helper, "from_array"),
        ("onnx", "unpack/int4/negative", onnx.numpy_helper, "to_array"),
        ("onnx", "quant/dequantize/int8", onnx.reference.ReferenceEvaluator, "run"),
        ("onnxruntime", CAST, onnxruntime.InferenceSession, "run_with_ort_values"),
        ("tvm-ffi", "dlpack/descriptor/float16", tvm_ffi, "dtype"),
        ("gfloat", DECODE, gfloat, "decode_block"),
        ("gfloat", ENCODE, gfloat, "encode_block"),
        ("torchao", DECODE, mx_tensor, "to_dtype"),
        ("torchao", ENCODE, mx_tensor, "to_mx"),
        ("mlx", DECODE, mlx.core, "dequantize"),
        ("mlx", ENCODE, mlx.core, "quantize"),
        ("compressed-tensors", DECODE, MXFP4PackedCompressor, "decompress"),
        ("compressed-tensors", ENCODE, MXFP4PackedCompressor, "compress"),
        ("bitsandbytes", "block/decode/nf4/every-code", functional, "dequantize_4bit"),
        ("bitsandbytes", "block/nearest/nf4/between-levels", functional, "quantize_4bit"),
        ("gguf", "ggml/decode/q4_0/nibbles", quants, "dequantize"),
        ("gguf", "block/nearest/ggml_q8_0/clear-of-ties", quants, "quantize"),
        ("gguf", "file/load/gguf/matrix", GGUFReader, "__init__"),
        ("gguf", "file/save/gguf/matrix", GGUFWriter, "write_tensors_to_file"),
        ("numpy", "file/load/npy/matrix", np, "load"),
        ("numpy", "file/save/npy/matrix", np, "save"),
        ("onnx", "file/load/onnx/matrix", onnx.numpy_helper, "to_array"),
        ("onnx", "file/save/onnx/matrix", onnx, "save"),
        ("mlx", "file/load/npy/matrix", mlx.core, "load"),
        ("mlx", "file/save/gguf/matrix", mlx.core, "save_gguf"),
        ("safetensors", "file/save/safetensors/matrix", safetensors.numpy, "serialize_file"),
        ("safetensors-bytes", "file/load/safetensors/matrix", safetensors.numpy, "deserialize"),
        ("safetensors-torch", "file/save/safetensors/F4", safetensors.torch, "serialize_file"),
        (
            "safetensors-torch-bytes",
            "file/load/safetensors/bfloat16-minus-one",
            safetensors.torch,
            "deserialize",
        ),
    ],
)
def test_a_check_fails_once_the_library_is_broken(
    spec, monkeypatch, name, pattern, owner, attribute
):
    session = Session(InProcess(load(name)), spec, "standard")
    checks = session.checks(pattern)
    assert {session.run(check).result.verdict for check in checks} == {"passed"}
    monkeypatch.setattr(owner, attribute, broken)
    assert {session.run(check).result.verdict for check in checks} == {"failed"}


@pytest.mark.parametrize("count", [0, 3])
def test_jaxs_blocks_do_not_hide_a_wrong_length(monkeypatch, count):
    cast = operations("jax")["cast"]
    monkeypatch.setattr(jnp, "asarray", lambda block: np.resize(block, block.size + 1))
    with pytest.raises(RuntimeError, match="it gave the shape"):
        cast("uint8", "float32", np.zeros(count, np.uint8))


@pytest.mark.parametrize(
    ("target", "module", "version"),
    [
        ("onnxruntime", "onnxruntime", "1.23.1"),
        ("onnxruntime", "onnx", "1.18.0"),
        ("onnx", "onnx", "1.9.0"),
        ("torch", "torch", "2.2.2+cpu"),
        ("torchao", "torch", "2.10.0"),
        ("jax", "jax", "0.4.38"),
        ("pyarrow", "pyarrow", "16.0.0"),
        ("ml_dtypes", "ml_dtypes", "0.3.2"),
        ("tvm-ffi", "tvm_ffi", "0.0.1"),
        ("safetensors-bytes", "safetensors", "0.6.2"),
    ],
)
def test_an_old_release_gets_no_verdict(cli, write, monkeypatch, target, module, version):
    relabel = write(
        "site/sitecustomize.py",
        f"""
        import sys

        if any("dtype_conformance.targets.worker" in word for word in sys.orig_argv):
            import {module}

            {module}.__version__ = "{version}"
        """,
    )
    monkeypatch.setenv("PYTHONPATH", str(relabel.parent), prepend=":")
    run = cli("check", target)
    assert run.status == 2
    (line,) = run.output.splitlines()
    assert f"{version} is too old for this adapter" in line


def test_the_extras_have_the_bounds_that_the_adapters_require():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    bounded = set()
    for extra, requirements in project["optional-dependencies"].items():
        if extra == "dev":
            continue
        for requirement in set(requirements) - {"mlx[cpu]; sys_platform == 'linux'"}:
            package = requirement.partition(">=")[0]
            assert requirement == f"{package}>={oldest_release(package, extra)}"
            bounded.add(package)
    assert bounded == OLDEST.keys()


def test_a_private_name_that_torchao_drops_costs_only_its_own_operation(cli, write, monkeypatch):
    dropping = write(
        "site/sitecustomize.py",
        """
        import sys

        if any("dtype_conformance.targets.worker" in word for word in sys.orig_argv):
            from torchao.optim import quant_utils

            del quant_utils._fp32_to_bf16_sr
        """,
    )
    monkeypatch.setenv("PYTHONPATH", str(dropping.parent), prepend=":")
    verdicts = cli(
        "check", "torchao", "-k", DECODE, "-k", "stochastic/exact", report=True
    ).verdicts()
    assert verdicts.pop(DECODE) == "passed"
    assert set(verdicts.values()) == {"unsupported"}
