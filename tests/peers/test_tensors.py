"""The reference beside ONNX's own tests, and what the reports say of real tensors."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.backend.test.case import node
from tools.peers import REPORTS

import dtype_reference as reference
from dtype_conformance.reports.saved import read_report


def node_tests():
    """Importing the two modules lists their tests. To collect every operator's takes a minute."""
    import onnx.backend.test.case.node.dequantizelinear
    import onnx.backend.test.case.node.quantizelinear  # noqa: F401

    return node._NodeTestCases


def array_of(given):
    return numpy_helper.to_array(given) if isinstance(given, TensorProto) else np.asarray(given)


def values_of(array):
    is_float = array.dtype.name.startswith("float")
    return (array.view(np.uint8) if is_float else array).astype(np.int64)


@pytest.mark.parametrize("test", node_tests(), ids=lambda test: test.name)
def test_the_reference_passes_onnxs_node_test(test):
    [operator] = test.model.graph.node
    attributes = {a.name: helper.get_attribute_value(a) for a in operator.attribute}
    [(inputs, [output])] = test.data_sets
    x, scale, *zero_point = map(array_of, inputs)
    y = array_of(output)
    quantizes = operator.op_type == "QuantizeLinear"
    dtype, real_dtype = (y.dtype.name, x.dtype.name) if quantizes else (x.dtype.name, y.dtype.name)
    zero_points = values_of(zero_point[0]) if zero_point else np.zeros(scale.shape, np.int64)
    axis, block_size = attributes.get("axis", 1), attributes.get("block_size", 0)
    if scale.size == 1 and not block_size:  # the whole tensor is one channel
        x, scale, zero_points, axis = x.reshape(1, -1), scale.ravel(), zero_points.ravel(), 0
    rest = scale.astype(np.float32), zero_points, axis, block_size, real_dtype
    if quantizes:
        got, right = reference.quantize_tensor(dtype, x.astype(np.float32), *rest), values_of(y)
    else:
        got, right = reference.dequantize_tensor(dtype, values_of(x), *rest), y.astype(np.float32)
    assert got.tobytes() == right.tobytes()


def test_there_are_node_tests_of_both_operators():
    operators = [test.model.graph.node[0].op_type for test in node_tests()]
    assert min(map(operators.count, ["QuantizeLinear", "DequantizeLinear"])) >= 10


def test_onnxruntime_truncated_float16_until_it_was_mended():
    def faults(name):
        return [finding.fault for finding in read_report(REPORTS / f"{name}.json").findings]

    assert "axis/float16-truncates" in faults("onnxruntime-1.29.0")
    assert "axis/float16-truncates" not in faults("onnxruntime")


def test_with_no_gpu_there_is_no_verdict(cli, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    run = cli("check", "torch-cuda")
    assert run.status == 2
    [line] = run.output.splitlines()
    assert "finds no CUDA GPU" in line
