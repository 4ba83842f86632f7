"""onnxruntime."""

from dtype_conformance.adapters.snippets import onnx_models
from dtype_spec.calls import Values

IMPORTS = f"import onnxruntime\n{onnx_models.IMPORTS}"
_RUN = """\
(y,) = onnxruntime.InferenceSession(model.SerializeToString()).run_with_ort_values(None, {})
raw = ctypes.string_at(y.data_ptr(), y.tensor_size_in_bytes())
tensor = TensorProto(data_type=y.element_type(), dims=y.shape(), raw_data=raw)
result = numpy_helper.to_array(tensor)"""


def cast(args: Values) -> str:
    return f"{onnx_models.cast(args)}\n{_RUN}"


def quantize(args: Values) -> str:
    return f"{onnx_models.quantize(args)}\n{_RUN}.astype(np.int64)"


def dequantize(args: Values) -> str:
    return f"{onnx_models.dequantize(args)}\n{_RUN}"
