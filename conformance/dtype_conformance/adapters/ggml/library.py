"""The shared library that each of ggml's subjects calls."""

import ctypes
import os
from functools import cache


@cache
def base_library() -> ctypes.CDLL:
    return ctypes.CDLL(os.environ.get("GGML_LIBRARY") or "libggml-base.so")


def decoder_name(dtype: str) -> str:
    return f"dequantize_row_{dtype.removeprefix('ggml_').replace('_k', '_K')}"
