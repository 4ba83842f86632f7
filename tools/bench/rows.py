"""What is measured beside what."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import gfloat
import ml_dtypes
import numpy as np
from gfloat.formats import format_info_bfloat16, format_info_ocp_e4m3
from tools.bench.arithmetic import arithmetic
from tools.bench.audit import audit
from tools.bench.checks import blocks, checks, files, overhead, source_mutants, stochastic
from tools.bench.decoding import decoding
from tools.bench.matmul import matmul
from tools.bench.measures import (
    Row,
    cpu_seconds,
    in_turns,
    peak_megabytes,
    side_by_side,
    wall_seconds,
)

import dtype_reference as reference
from dtype_conformance.sweep.scan import CHUNK
from dtype_reference.dtypes import Array

INPUTS = 2**32
_GFLOAT_FORMATS = {"bfloat16": format_info_bfloat16, "float8_e4m3fn": format_info_ocp_e4m3}
_GFLOAT_SAMPLE = 2**24


def sweeps() -> Iterator[Row]:
    def sweep(jobs: int) -> None:
        arguments = f"-m dtypeproof sweep ml_dtypes --from float32 --to bfloat16 --jobs {jobs}"
        side_by_side([sys.executable, *arguments.split()])

    def bare(loops: int) -> None:
        script, share = str(Path(__file__).with_name("bare.py")), INPUTS // loops
        spans = [(str(start), str(start + share)) for start in range(0, INPUTS, share)]
        side_by_side(*([sys.executable, script, *span, str(CHUNK)] for span in spans))

    work = "sweep of ml_dtypes, float32 to bfloat16, `--jobs 1`, CPU time"
    ours, theirs = in_turns(*(partial(cpu_seconds, partial(f, 1)) for f in (sweep, bare)))
    yield Row(work, "a bare loop", ours, theirs, "at most", 1.2)
    with_gfloat = cpu_seconds(_judge_sample_with_gfloat) * (INPUTS / _GFLOAT_SAMPLE)
    yield Row("the same sweep", "judging with gfloat", ours, with_gfloat, "faster", 60)
    walls = in_turns(*(partial(wall_seconds, partial(f, 2)) for f in (sweep, bare)))
    yield Row("the same with `--jobs 2`, wall time", "two bare loops", *walls, "at most", 1.35)


def _judge_sample_with_gfloat() -> None:
    for start in range(0, INPUTS, INPUTS // _GFLOAT_SAMPLE * CHUNK):
        codes = np.arange(start, start + CHUNK, dtype=np.uint32)
        with np.errstate(all="ignore"):
            got = codes.view(np.float32).astype(ml_dtypes.bfloat16).view(np.uint16)
        np.count_nonzero(got != _cast_with_gfloat("bfloat16", codes))


def _cast_with_gfloat(target: str, codes: Array) -> Array:
    fmt, results = _GFLOAT_FORMATS[target], []
    with np.errstate(all="ignore"):
        for start in range(0, codes.size, CHUNK):
            numbers = codes[start : start + CHUNK].view(np.float32).astype(np.float64)
            results.append(gfloat.encode_ndarray(fmt, gfloat.round_ndarray(fmt, numbers)))
    return np.concatenate(results)


def casts() -> Iterator[Row]:
    codes = np.random.default_rng(0).integers(INPUTS, size=2**24, dtype=np.uint32)
    for target in _GFLOAT_FORMATS:
        times = in_turns(
            partial(cpu_seconds, partial(reference.cast, "float32", target, codes)),
            partial(cpu_seconds, partial(_cast_with_gfloat, target, codes)),
        )
        yield Row(f"reference cast of 2^24 float32 to {target}", "gfloat", *times, "faster", 10)


def bools() -> Iterator[Row]:
    count = 10**8
    values = np.random.default_rng(0).integers(2, size=count, dtype=np.uint8)
    packed = np.packbits(values, bitorder="little")
    pairs: dict[str, tuple[Callable[[], object], ...]] = {
        "pack": (
            partial(reference.pack, "bool1", values),
            partial(np.packbits, values, bitorder="little"),
        ),
        "unpack": (
            partial(reference.unpack, "bool1", packed.tobytes(), count),
            partial(np.unpackbits, packed, bitorder="little"),
        ),
    }
    for name, pair in pairs.items():
        times = in_turns(*(partial(cpu_seconds, work) for work in pair))
        yield Row(f"reference {name} of 10^8 `bool1`", f"`np.{name}bits`", *times, "at most", 3)


def widths() -> Iterator[Row]:
    for width in 3, 12:
        item = np.min_scalar_type(2**width - 1)
        values = np.random.default_rng(0).integers(2**width, size=10**8, dtype=item)
        many, fewer = (
            partial(reference.pack, f"uint{width}", v) for v in (values, values[: 10**7])
        )
        work, beside = f"reference pack of 10^8 `uint{width}`", "10^7 values"
        times = in_turns(partial(cpu_seconds, many), partial(cpu_seconds, fewer))
        yield Row(work, beside, *times, "at most", 12)
        peaks = peak_megabytes(many), peak_megabytes(fewer)
        yield Row("the same, peak memory", beside, *peaks, "at most", 12, "MB")


def tensors() -> Iterator[Row]:
    """The largest tensor of the checks has about two million elements."""

    def quantize(rows: int) -> Callable[[], object]:
        reals = np.random.default_rng(0).normal(size=(rows, 2048)).astype(np.float32)
        parameters = np.full((rows, 64), 0.25, np.float32), np.zeros((rows, 64), np.int64)
        return partial(reference.quantize_tensor, "int4", reals, *parameters, 1, 32)

    many, fewer = quantize(10240), quantize(1024)
    work, beside = "reference `quantize_tensor` of 21 million numbers", "a tenth as many"
    times = in_turns(partial(cpu_seconds, many), partial(cpu_seconds, fewer))
    yield Row(work, beside, *times, "at most", 20)
    peaks = peak_megabytes(many), peak_megabytes(fewer)
    yield Row("the same, peak memory", beside, *peaks, "at most", 12, "MB")


GROUPS = {
    "audit": audit,
    "checks": checks,
    "overhead": overhead,
    "decoding": decoding,
    "blocks": blocks,
    "files": files,
    "matmul": matmul,
    "stochastic": stochastic,
    "arithmetic": arithmetic,
    "source-mutants": source_mutants,
    "sweeps": sweeps,
    "casts": casts,
    "bools": bools,
    "widths": widths,
    "tensors": tensors,
}
