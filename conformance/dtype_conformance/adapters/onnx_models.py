"""One-node ONNX models, and the two ways to run them: ONNX's evaluator and onnxruntime.

Both runners take and give NumPy arrays of `array_type(dtype)`, one element to an item.
"""

import ctypes
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from dtype_conformance.adapters.onnx_terms import TYPES
from dtype_reference.dtypes import Array

Runner = Callable[[Any, Sequence[Array]], Array]


def tensor_type(dtype: str) -> int:
    if dtype not in TYPES or not hasattr(TensorProto, TYPES[dtype][0]):
        raise NotImplementedError(f"it has no {dtype}")
    return int(getattr(TensorProto, TYPES[dtype][0]))


def array_type(dtype: str) -> np.dtype[Any]:
    found: np.dtype[Any] = helper.tensor_dtype_to_np_dtype(tensor_type(dtype))
    return found


def one_node(
    operator: str, version: int, inputs: Sequence[str], output: str, **attributes: object
) -> Any:
    """A model of one operator in this opset. `inputs` and `output` are dtypes; shapes are free."""
    names = [f"input{index}" for index in range(len(inputs))]
    graph = helper.make_graph(
        [helper.make_node(operator, names, ["output"], **attributes)],
        operator,
        [_value(name, dtype) for name, dtype in zip(names, inputs, strict=True)],
        [_value("output", output)],
    )
    opsets = [helper.make_opsetid("", version)]
    return helper.make_model_gen_version(graph, opset_imports=opsets)


def run_evaluator(model: Any, arrays: Sequence[Array]) -> Array:
    from onnx.reference import ReferenceEvaluator  # slow to import, and only one runner needs it

    feeds = {value.name: array for value, array in zip(model.graph.input, arrays, strict=True)}
    with np.errstate(all="ignore"):
        return np.asarray(ReferenceEvaluator(model).run(None, feeds)[0])


def run_onnxruntime(model: Any, arrays: Sequence[Array]) -> Array:
    """Its NumPy interface lacks most small types, so tensors go in and out as raw data."""
    from onnxruntime import OrtValue

    session = _session(model.SerializeToString())
    feeds = {}
    for value, array in zip(model.graph.input, arrays, strict=True):
        tensor = numpy_helper.from_array(array)
        feeds[value.name] = fed = OrtValue.ortvalue_from_shape_and_type(
            list(array.shape), tensor.data_type
        )
        ctypes.memmove(fed.data_ptr(), tensor.raw_data, fed.tensor_size_in_bytes())
    (output,) = session.run_with_ort_values(None, feeds)
    data = ctypes.string_at(output.data_ptr(), output.tensor_size_in_bytes())
    tensor = TensorProto(data_type=output.element_type(), dims=output.shape(), raw_data=data)
    return np.asarray(numpy_helper.to_array(tensor))


@lru_cache(maxsize=16)
def _session(model: bytes) -> Any:
    import onnxruntime
    from onnxruntime.capi import onnxruntime_pybind11_state as errors

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # an error is raised, and need not be printed too
    try:
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    except (errors.NotImplemented, errors.InvalidGraph, errors.InvalidArgument, errors.Fail) as no:
        raise NotImplementedError(f"it does not load the model: {no}") from None


def _value(name: str, dtype: str) -> Any:
    return helper.make_tensor_value_info(name, tensor_type(dtype), None)
