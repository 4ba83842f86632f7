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


def quantize_tensor(args: Values) -> str:
    return onnx_models.quantize_tensor(args, _RUN)


def dequantize_tensor(args: Values) -> str:
    return onnx_models.dequantize_tensor(args, _RUN)


def unpack_layout(args: Values) -> str:
    (rows, columns), is_weights = args["shape"], args["layout"] == "matmulnbits"
    inputs = columns if is_weights else 32 * columns
    blocks, stored = -(-inputs // 32), "np.frombuffer(data, np.uint8)"
    weights = stored if is_weights else f"np.zeros({rows * blocks * 16}, np.uint8)"
    zeros = f"np.zeros({rows * -(-blocks // 2)}, np.uint8)" if is_weights else stored
    sizes = f"K={inputs}, N={rows}, bits=4, block_size=32"
    return f"""\
a = np.eye({inputs}, dtype=np.float32){"" if is_weights else "[::32]"}
b = {weights}.reshape({rows}, {blocks}, 16)
s = np.ones(({rows}, {blocks}), np.float32)
z = {zeros}.reshape({rows}, -1)
node = helper.make_node("MatMulNBits", list("absz"), ["y"], domain="com.microsoft", {sizes})
output = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
inputs = map(numpy_helper.from_array, (a, b, s, z), "absz")
graph = helper.make_graph([node], "g", [], [output], list(inputs))
opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
{_RUN}.T.astype(np.int64){"" if is_weights else " * -1"}"""
