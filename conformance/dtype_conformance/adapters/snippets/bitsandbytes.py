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
