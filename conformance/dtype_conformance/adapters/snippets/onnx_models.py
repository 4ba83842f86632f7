"""A model of one node, whose inputs are its initializers."""

from dtype_conformance.adapters.onnx_terms import TYPES, cast_attributes, opset
from dtype_spec.calls import Values

IMPORTS = "from onnx import TensorProto, helper, numpy_helper"


def tensor_type(dtype: str) -> str:
    return f"TensorProto.{TYPES[dtype][0]}"


def array_type(dtype: str) -> str:
    return f"helper.tensor_dtype_to_np_dtype({tensor_type(dtype)})"


def cast(args: Values) -> str:
    source, target = args["source"], args["target"]
    version = opset(args["profile"], source, target)
    attributes = cast_attributes(target, args["rounding"], args["overflow"], version)
    words = f", to={tensor_type(target)}" + "".join(f", {k}={v!r}" for k, v in attributes.items())
    return _model("Cast", {"x": f"codes.view({array_type(source)})"}, target, version, words)


def quantize(args: Values) -> str:
    inputs = {"x": "reals"} | _parameters(args)
    return _model("QuantizeLinear", inputs, args["dtype"], opset("onnx", args["dtype"]))


def dequantize(args: Values) -> str:
    inputs = {"x": f"values.astype({array_type(args['dtype'])})"} | _parameters(args)
    return _model("DequantizeLinear", inputs, "float32", opset("onnx", args["dtype"]))


def _parameters(args: Values) -> dict[str, str]:
    return {
        "scale": f"np.array({float(args['scale'])!r}, np.float32)",
        "zero": f"np.array({args['zero_point']}).astype({array_type(args['dtype'])})",
    }


def _model(operator: str, inputs: dict[str, str], output: str, version: int, more: str = "") -> str:
    lines = [f"{name} = numpy_helper.from_array({x}, {name!r})" for name, x in inputs.items()]
    lines += [
        f"node = helper.make_node({operator!r}, {list(inputs)}, ['y']{more})",
        f"output = helper.make_tensor_value_info('y', {tensor_type(output)}, None)",
        f"graph = helper.make_graph([node], 'g', [], [output], [{', '.join(inputs)}])",
        f"opsets = [helper.make_opsetid('', {version})]",
        "model = helper.make_model_gen_version(graph, opset_imports=opsets)",
    ]
    return "\n".join(lines)
