"""bitsandbytes."""

from dtype_spec.calls import Values

IMPORTS = "import torch\nfrom bitsandbytes import functional"

_NF4 = 'blocksize=64, quant_type="nf4"'


def block_decode(args: Values) -> str:
    return (
        "flat = np.append(codes, np.zeros(codes.size % 2, np.uint8))\n"
        "packed = torch.from_numpy(flat[::2] << 4 | flat[1::2]).reshape(-1, 1)\n"
        "absmax = torch.from_numpy(scales.view(np.float32).ravel())\n"
        "shape = torch.Size(codes.shape)\n"
        f"state = functional.QuantState(absmax, shape, {_NF4}, dtype=torch.float32)\n"
        "result = functional.dequantize_4bit(packed, state).numpy()"
    )


def block_encode(args: Values) -> str:
    return (
        f"tensor, state = functional.quantize_4bit(torch.from_numpy(reals), {_NF4})\n"
        "packed = tensor.numpy()\n"
        "codes = np.stack([packed >> 4, packed & 15], axis=-1).ravel()[: reals.size]\n"
        "result = codes.reshape(reals.shape), state.absmax.numpy().reshape(len(reals), -1), 1.0"
    )


_LEVELS = 'levels = functional.get_4bit_type("nf4", device="cpu")'


def pack_layout(args: Values) -> str:
    return (
        f"{_LEVELS}\n"
        f"packed, _ = functional.quantize_4bit(levels[torch.from_numpy(values)], {_NF4})\n"
        "result = packed.numpy().tobytes()"
    )


def unpack_layout(args: Values) -> str:
    rows, columns = args["shape"]
    return (
        f"{_LEVELS}\n"
        f"absmax, shape = torch.ones({-(-rows * columns // 64)}), torch.Size({args['shape']})\n"
        f"state = functional.QuantState(absmax, shape, {_NF4}, dtype=torch.float32)\n"
        "packed = torch.frombuffer(bytearray(data), dtype=torch.uint8).reshape(-1, 1)\n"
        "result = torch.searchsorted(levels, functional.dequantize_4bit(packed, state)).numpy()"
    )
