"""MatMulInteger and QLinearMatMul in onnxruntime."""

from functools import partial
from typing import Any

from onnxruntime.capi import onnxruntime_pybind11_state as errors

from dtype_conformance.adapters import onnx_integer_products
from dtype_conformance.adapters.onnxruntime import _session
from dtype_reference.dtypes import Array


def _run_on_arrays(model: Any, feeds: dict[str, Array]) -> Any:
    try:
        return _session(model.SerializeToString()).run(None, feeds)[0]
    except (errors.Fail, errors.RuntimeException) as error:
        if "zero point must be a scalar" in str(error):
            raise NotImplementedError("it takes only one zero point for `a`") from None
        raise


integer_matmul = partial(onnx_integer_products.integer_matmul, _run_on_arrays)
requantized_matmul = partial(onnx_integer_products.requantized_matmul, _run_on_arrays)
