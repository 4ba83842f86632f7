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


def cast(args: Values) -> str:
    return (
        f"x = torch.from_numpy(codes).view(torch.{args['source']})\n"
        f"result = x.to(torch.{args['target']}).view(torch.{unsigned(args['target'])}).numpy()"
    )


def quantize(args: Values) -> str:
    return f"result = {_quantized('torch.from_numpy(reals)', args)}.int_repr().numpy()"


def dequantize(args: Values) -> str:
    codes = f"torch.from_numpy(values.astype(np.{args['dtype']}))"
    return (
        f"x = {_quantized('torch.zeros(values.size)', args)}\n"
        f"x.untyped_storage().copy_({codes}.untyped_storage())\n"
        "result = x.dequantize().numpy()"
    )


def _quantized(tensor: str, args: Values) -> str:
    parameters = f"{float(args['scale'])!r}, {args['zero_point']}, torch.q{args['dtype']}"
    return f"torch.quantize_per_tensor({tensor}, {parameters})"


def make_tensor(args: Values) -> str:
    if args["dtype"] == "float4_e2m1fn":
        pairs = "codes[..., 0::2] | codes[..., 1::2] << 4"
        return f"tensor = torch.from_numpy({pairs}).view(torch.float4_e2m1fn_x2)"
    return f"tensor = torch.from_numpy(codes).view(torch.{args['dtype']})"
