"""MLX. The adapter takes these names for its modes too."""

from dtype_conformance.adapters.snippets import ONE_TO_A_BYTE, TWO_TO_A_BYTE
from dtype_reference.dtypes import DTYPES
from dtype_spec.calls import Values

IMPORTS = "import mlx.core as mx"

MODES = {"mxfp4": "mxfp4", "mxfp8_e4m3": "mxfp8", "nvfp4": "nvfp4"}


def _options(args: Values) -> str:
    return f"mode={MODES[args['dtype']]!r}, stream=mx.cpu"


def block_decode(args: Values) -> str:
    packed = f"({TWO_TO_A_BYTE})" if DTYPES[args["dtype"]].bits == 4 else "codes"
    return (
        f"words = mx.array({packed}.view(np.uint32))\n"
        f"values = mx.dequantize(words, mx.array(scales), dtype=mx.float32, {_options(args)})\n"
        "result = np.array(values)"
    )


def block_encode(args: Values) -> str:
    return (
        f"words, scales = mx.quantize(mx.array(reals), {_options(args)})\n"
        "packed = np.array(words).view(np.uint8)\n"
        f"codes = {ONE_TO_A_BYTE if DTYPES[args['dtype']].bits == 4 else 'packed'}\n"
        "result = codes, np.array(scales), 1.0"
    )
