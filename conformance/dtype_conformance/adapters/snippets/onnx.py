"""The onnx package."""

from dtype_conformance.adapters.snippets import onnx_models, unsigned
from dtype_reference.dtypes import lookup
from dtype_spec.calls import Values

IMPORTS = f"{onnx_models.IMPORTS}\nfrom onnx.reference import ReferenceEvaluator"
_RUN = "result = ReferenceEvaluator(model).run(None, {})[0]"


def cast(args: Values) -> str:
    return f"{onnx_models.cast(args)}\n{_RUN}"


def quantize(args: Values) -> str:
    return f"{onnx_models.quantize(args)}\n{_RUN}.astype(np.int64)"


def dequantize(args: Values) -> str:
    return f"{onnx_models.dequantize(args)}\n{_RUN}"


def pack(args: Values) -> str:
    dtype = args["dtype"]
    array = f"values.astype({onnx_models.array_type(dtype)})"
    if lookup(dtype).kind == "float":
        array = f"values.astype(np.{unsigned(dtype)}).view({onnx_models.array_type(dtype)})"
    return f"array = {array}\nresult = numpy_helper.from_array(array).raw_data"


def unpack(args: Values) -> str:
    dtype = args["dtype"]
    fields = f"data_type={onnx_models.tensor_type(dtype)}, dims=[{args['count']}], raw_data=data"
    is_float = lookup(dtype).kind == "float"
    as_integers = f"view(np.{unsigned(dtype)})" if is_float else "astype(np.int64)"
    return f"tensor = TensorProto({fields})\nresult = numpy_helper.to_array(tensor).{as_integers}"


def quantize_tensor(args: Values) -> str:
    return onnx_models.quantize_tensor(args, _RUN)


def dequantize_tensor(args: Values) -> str:
    return onnx_models.dequantize_tensor(args, _RUN)
