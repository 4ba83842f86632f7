"""torch."""

from dtype_conformance.adapters.snippets import unsigned
from dtype_spec.calls import Values

IMPORTS = "import torch"
FROM_DLPACK = "torch.from_dlpack"
READ_TENSOR = "tensor"


def element_bytes(args: Values) -> str:
    return f"result = torch.{args['dtype']}.itemsize"


def nbytes(args: Values) -> str:
    return tensor_nbytes(args | {"shape": (args["count"],)})


def tensor_nbytes(args: Values) -> str:
    tensor = f'torch.empty({args["shape"]}, dtype=torch.{args["dtype"]}, device="meta")'
    return f"result = {tensor}.nbytes"


def finite_limits(args: Values) -> str:
    dtype = args["dtype"]
    return (
        f"info = torch.finfo(torch.{dtype})\n"
        f"limits = torch.tensor([info.min, info.max], dtype=torch.float64).to(torch.{dtype})\n"
        f"result = tuple(limits.view(torch.{unsigned(dtype)}).tolist())"
    )


def cast(args: Values, on: str = "") -> str:
    """`on` moves a tensor to another device than the CPU."""
    return f"x = torch.from_numpy(codes){on}.view(torch.{args['source']})\n{_converted(args, on)}"


def cast_view(args: Values, on: str = "") -> str:
    view = f"as_strided({args['shape']}, {args['strides']}, {args['start']})"
    tensor = f"torch.from_numpy(memory){on}.view(torch.{args['source']}).{view}"
    return f"x = {tensor}\n{_converted(args, on)}.ravel()"


def quantize(args: Values, on: str = "") -> str:
    return f"result = {_quantized('torch.from_numpy(reals)', args, on)}.int_repr(){_back(on)}"


def dequantize(args: Values, on: str = "") -> str:
    codes = f"torch.from_numpy(values.astype(np.{args['dtype']})){on}"
    return (
        f"x = {_quantized('torch.zeros(values.shape)', args, on)}\n"
        f"x.untyped_storage().copy_({codes}.untyped_storage())\n"
        f"result = x.dequantize(){_back(on)}"
    )


quantize_tensor, dequantize_tensor = quantize, dequantize


def _converted(args: Values, on: str) -> str:
    return (
        f"result = x.to(torch.{args['target']}).view(torch.{unsigned(args['target'])}){_back(on)}"
    )


def _quantized(tensor: str, args: Values, on: str) -> str:
    if "scales" in args:
        arrays = f"torch.from_numpy(scales){on}, torch.from_numpy(zero_points){on}"
        parameters = f"{arrays}, {args['axis']}, torch.q{args['dtype']}"
        return f"torch.quantize_per_channel({tensor}{on}, {parameters})"
    parameters = f"{float(args['scale'])!r}, {args['zero_point']}, torch.q{args['dtype']}"
    return f"torch.quantize_per_tensor({tensor}{on}, {parameters})"


def _back(on: str) -> str:
    return ".cpu().numpy()" if on else ".numpy()"


def make_tensor(args: Values) -> str:
    if args["dtype"] == "float4_e2m1fn":
        pairs = "codes[..., 0::2] | codes[..., 1::2] << 4"
        return f"tensor = torch.from_numpy({pairs}).view(torch.float4_e2m1fn_x2)"
    return f"tensor = torch.from_numpy(codes).view(torch.{args['dtype']})"
