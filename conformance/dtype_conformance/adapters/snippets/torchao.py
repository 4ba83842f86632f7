"""torchao."""

from dtype_conformance.adapters.snippets import ONE_TO_A_BYTE, TWO_TO_A_BYTE
from dtype_reference.dtypes import lookup_any
from dtype_spec.calls import Values

IMPORTS = (
    "import torch\n"
    "from torchao.prototype.mx_formats import ScaleCalculationMode, mx_tensor, nvfp4_tensor, utils"
)

_ELEMENTS = {
    "mxfp8_e4m3": "torch.float8_e4m3fn",
    "mxfp8_e5m2": "torch.float8_e5m2",
    "mxfp6_e2m3": '"fp6_e2m3"',
    "mxfp6_e3m2": '"fp6_e3m2"',
    "mxfp4": "torch.float4_e2m1fn_x2",
}


def block_decode(args: Values) -> str:
    dtype, bits = args["dtype"], lookup_any(args["dtype"]).bits
    packed = f"packed = torch.from_numpy({TWO_TO_A_BYTE if bits == 4 else 'codes'})"
    if dtype == "nvfp4":
        return (
            f"{packed}\n"
            "scale = torch.from_numpy(scales).view(torch.float8_e4m3fn)\n"
            f"per_tensor = torch.tensor({float(args['tensor_scale'])})\n"
            "tensor = nvfp4_tensor.NVFP4Tensor(packed, scale, 16, torch.float32, per_tensor)\n"
            "result = tensor.dequantize(torch.float32).numpy()"
        )
    element = _ELEMENTS[dtype]
    return (
        f"{packed}{f'.view({element})' if bits == 8 else ''}\n"
        "scale = torch.from_numpy(scales)\n"
        f"result = mx_tensor.to_dtype(packed, scale, {element}, 32, torch.float32).numpy()"
    )


def block_encode(args: Values) -> str:
    dtype = args["dtype"]
    if dtype == "nvfp4":
        tensor_scale = "per_tensor.item()"
        quantizing = (
            "per_tensor = nvfp4_tensor.per_tensor_amax_to_scale(x.abs().max())\n"
            "scale, quantized = nvfp4_tensor.nvfp4_quantize(x, 16, per_tensor)"
        )
    else:
        tensor_scale, mode = "1.0", f"ScaleCalculationMode.{args['recipe'].upper()}"
        quantizing = f"scale, quantized = mx_tensor.to_mx(x, {_ELEMENTS[dtype]}, 32, {mode})"
    return (
        f"x = torch.from_numpy(reals)\n{quantizing}\n"
        "packed = quantized.view(torch.uint8).numpy()\n"
        f"codes = {ONE_TO_A_BYTE if lookup_any(dtype).bits == 4 else 'packed'}\n"
        f"result = codes, scale.view(torch.uint8).numpy(), {tensor_scale}"
    )


def stochastic_cast(args: Values) -> str:
    return (
        "from torchao.optim.quant_utils import _fp32_to_bf16_sr\n"
        "result = _fp32_to_bf16_sr(torch.from_numpy(codes.view(np.float32)))\n"
        "result = result.view(torch.int16).numpy()"
    )


def pack_layout(args: Values) -> str:
    return "result = utils.to_blocked(torch.from_numpy(values).to(torch.uint8)).numpy().tobytes()"


def unpack_layout(args: Values) -> str:
    rows, columns = args["shape"]
    return (
        "blocked = torch.frombuffer(bytearray(data), dtype=torch.uint8)\n"
        f"result = utils.from_blocked(blocked, {rows}, {columns}).numpy()"
    )
