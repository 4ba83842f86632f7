"""compressed-tensors. The adapter takes these names for its schemes and compressors too."""

from dtype_conformance.adapters.snippets import ONE_TO_A_BYTE, TWO_TO_A_BYTE
from dtype_spec.calls import Values

IMPORTS = (
    "import torch\n"
    "from compressed_tensors import compressors, quantization\n"
    "from compressed_tensors.quantization import utils"
)

SCHEMES = {
    "mxfp4": ("MXFP4A16", "MXFP4PackedCompressor"),
    "mxfp8_e4m3": ("MXFP8A16", "MXFP8QuantizationCompressor"),
    "nvfp4": ("NVFP4A16", "NVFP4PackedCompressor"),
}


def _scheme(dtype: str) -> str:
    return f'scheme = quantization.preset_name_to_scheme("{SCHEMES[dtype][0]}", ["Linear"])'


def block_decode(args: Values) -> str:
    dtype = args["dtype"]
    as_e4m3 = ".view(torch.float8_e4m3fn)"
    lines = [
        _scheme(dtype),
        f'state = {{"weight_scale": torch.from_numpy(scales){as_e4m3 * (dtype == "nvfp4")}}}',
    ]
    if dtype == "mxfp8_e4m3":
        lines.append(f'state["weight"] = torch.from_numpy(codes){as_e4m3}')
    else:
        lines.append(f'state["weight_packed"] = torch.from_numpy({TWO_TO_A_BYTE})')
    if dtype == "nvfp4":
        inverse = 1 / float(args["tensor_scale"])
        lines.append(f'state["weight_global_scale"] = torch.tensor([{inverse}])')
    lines.append(f"state = compressors.{SCHEMES[dtype][1]}.decompress(state, scheme)")
    return "\n".join([*lines, 'result = state["weight"].float().numpy()'])


def block_encode(args: Values) -> str:
    dtype = args["dtype"]
    lines = [_scheme(dtype), "x = torch.from_numpy(reals)", 'state = {"weight": x}']
    inverse, tensor_scale = "None", "1.0"
    if dtype == "nvfp4":
        lines.append('state["weight_global_scale"] = G = utils.generate_gparam(x.min(), x.max())')
        inverse, tensor_scale = "G", "(1 / G).item()"
    lines += [
        "groups = x.unflatten(-1, (-1, scheme.weights.group_size))",
        "ends = groups.amin(-1), groups.amax(-1)",
        f'state["weight_scale"], _ = utils.calculate_qparams(*ends, scheme.weights, {inverse})',
        f"state = compressors.{SCHEMES[dtype][1]}.compress(state, scheme)",
    ]
    if dtype == "mxfp8_e4m3":
        lines.append('codes = state["weight"].view(torch.uint8).numpy()')
    else:
        lines += ['packed = state["weight_packed"].numpy()', f"codes = {ONE_TO_A_BYTE}"]
    scales = 'state["weight_scale"].view(torch.uint8).numpy()'
    return "\n".join([*lines, f"result = codes, {scales}, {tensor_scale}"])
