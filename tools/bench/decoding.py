"""The reference's decoders of block formats, beside gguf's."""

from collections.abc import Callable, Iterator
from functools import partial

import gguf
import numpy as np
from gguf import quants
from tools.bench.measures import Row, cpu_seconds, in_turns, peak_megabytes

import dtype_reference as reference
from dtype_conformance.areas.blocks import decode_grids, ggml_grids
from dtype_conformance.areas.blocks.formats import block_size
from dtype_reference.dtypes import Array
from dtype_spec.dtypes import GROUPS

ROWS = COLUMNS = 4096
_WEIGHTS = ROWS * COLUMNS
_TARGET = 1.5


def decoding() -> Iterator[Row]:
    for dtype in GROUPS["ggml"]:
        data = _rows_of_blocks(dtype)
        ours = partial(reference.ggml_decode, dtype, data, _WEIGHTS)
        yield _row(f"reference `ggml_decode` of 2^24 `{dtype}`", ours, dtype, data)

    data = _rows_of_blocks("ggml_mxfp4")
    for dtype in GROUPS["blocks"]:
        arguments = decode_grids.noisy(dtype, ROWS, COLUMNS)
        ours = partial(reference.block_decode, dtype, **arguments)
        yield _row(f"reference `block_decode` of 2^24 `{dtype}`", ours, "ggml_mxfp4", data)

    peak = peak_megabytes(partial(reference.ggml_decode, "ggml_mxfp4", data, _WEIGHTS))
    work = "reference `ggml_decode` of 2^24 `ggml_mxfp4`, peak memory"
    yield Row(work, "its result", peak, 4 * _WEIGHTS / 1e6, "at most", 1.2, "MB")


def _rows_of_blocks(dtype: str) -> Array:
    """As a GGUF file's reader gives a matrix, which is the shape that gguf decodes quickest."""
    data = ggml_grids.noisy(dtype, _WEIGHTS // block_size(dtype))["data"]
    return np.frombuffer(data, np.uint8).reshape(ROWS, -1)


def _row(work: str, ours: Callable[[], object], dtype: str, data: Array) -> Row:
    kind = gguf.GGMLQuantizationType[dtype.removeprefix("ggml_").upper()]
    theirs = partial(quants.dequantize, data, kind)
    times = in_turns(partial(cpu_seconds, ours), partial(cpu_seconds, theirs))
    return Row(work, f"gguf's {kind.name}", *times, "at most", _TARGET)
