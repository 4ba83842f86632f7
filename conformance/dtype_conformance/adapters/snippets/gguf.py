"""gguf. The adapter takes this name for a type too."""

from dtype_spec.calls import Values

IMPORTS = "from gguf import GGMLQuantizationType, quants"


def type_name(dtype: str) -> str:
    return dtype.removeprefix("ggml_").upper()


def _type(args: Values) -> str:
    return f"GGMLQuantizationType.{type_name(args['dtype'])}"


def nbytes(args: Values) -> str:
    return f"[result] = quants.quant_shape_to_byte_shape([{args['count']}], {_type(args)})"


def tensor_nbytes(args: Values) -> str:
    return f"result = np.prod(quants.quant_shape_to_byte_shape({args['shape']}, {_type(args)}))"


def ggml_decode(args: Values) -> str:
    return f"result = quants.dequantize(np.frombuffer(data, np.uint8), {_type(args)})"


def ggml_encode(args: Values) -> str:
    return f"result = quants.quantize(reals, {_type(args)}).tobytes()"
