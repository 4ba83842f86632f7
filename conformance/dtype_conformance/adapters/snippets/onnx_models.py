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


def quantize_tensor(args: Values, run: str) -> str:
    """`run` has the lines that set `result` to the model's output."""
    x = f"reals.astype({array_type(args['real_dtype'])})"
    as_codes = ".view(np.uint8)" if args["dtype"].startswith("float") else ""
    model = _along_an_axis("QuantizeLinear", x, args["dtype"], args)
    return f"{model}\n{run}{as_codes}.astype(np.int64)"


def dequantize_tensor(args: Values, run: str) -> str:
    x = _of_codes("values", args["dtype"])
    model = _along_an_axis("DequantizeLinear", x, args["real_dtype"], args)
    return f"{model}\n{run}.astype(np.float32)"


def _along_an_axis(operator: str, x: str, output: str, args: Values) -> str:
    inputs = {
        "x": x,
        "scale": f"scales.astype({array_type(args['real_dtype'])})",
        "zero": _of_codes("zero_points", args["dtype"]),
    }
    attributes = f", axis={args['axis']}, block_size={args['block_size']}"
    return _model(operator, inputs, output, opset("onnx", args["dtype"]), attributes)


def _of_codes(name: str, dtype: str) -> str:
    conversion = "astype(np.uint8).view" if dtype.startswith("float") else "astype"
    return f"{name}.{conversion}({array_type(dtype)})"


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
