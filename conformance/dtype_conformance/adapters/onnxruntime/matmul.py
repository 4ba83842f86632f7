"""onnxruntime's MatMulNBits. The variable MATMULNBITS_ACCURACY_LEVEL sets that attribute."""

import os
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from dtype_conformance.adapters.onnxruntime import run
from dtype_reference.dtypes import Array, lookup_any


def quantized_matmul(
    dtype: str,
    reals: Array,
    values: Array,
    scales: Array,
    zero_points: Array,
    block_size: int,
    real_dtype: str = "float32",
) -> Any:
    if dtype not in ("uint2", "uint4", "uint8") or block_size not in (16, 32, 64, 128, 256):
        raise NotImplementedError("it has only unsigned codes, in groups of 16 to 256")
    if real_dtype == "bfloat16":
        raise NotImplementedError("its CPU provider has no bfloat16")
    bits, (outputs, columns) = lookup_any(dtype).bits, values.shape
    blocks = _packed(values, bits, block_size).reshape(*scales.shape, -1)
    constants = {"b": blocks, "s": scales.astype(real_dtype)}
    if (zero_points != 2 ** (bits - 1)).any():  # which is what it takes for none
        constants["z"] = _packed(zero_points, bits, 8 // bits)
    node = helper.make_node(
        "MatMulNBits",
        ["a", *constants],
        ["y"],
        domain="com.microsoft",
        K=columns,
        N=outputs,
        bits=bits,
        block_size=block_size,
        accuracy_level=int(os.environ.get("MATMULNBITS_ACCURACY_LEVEL") or 0),
    )
    real = helper.np_dtype_to_tensor_dtype(np.dtype(real_dtype))
    a, y = [helper.make_tensor_value_info(end, real, None) for end in "ay"]
    initializers = [numpy_helper.from_array(array, key) for key, array in constants.items()]
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph([node], "product", [a], [y], initializers)
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
    return run(model, {"a": reals.astype(real_dtype)}).astype(np.float32)


def _packed(codes: Array, bits: int, multiple: int) -> Any:
    """Each row is filled to a multiple with zeros, and has its low bits first."""
    filled = np.pad(codes.astype(np.uint8), [(0, 0), (0, -codes.shape[1] % multiple)])
    each_bit = np.unpackbits(filled[..., np.newaxis], axis=-1, count=bits, bitorder="little")
    return np.packbits(each_bit.reshape(len(codes), -1), axis=-1, bitorder="little")
