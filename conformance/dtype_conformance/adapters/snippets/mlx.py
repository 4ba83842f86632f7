"""MLX. The adapter takes these names for its modes too."""

from dtype_conformance.adapters.snippets import ONE_TO_A_BYTE, TWO_TO_A_BYTE
from dtype_reference.dtypes import lookup_any
from dtype_spec.calls import Values

IMPORTS = "import mlx.core as mx"

MODES = {"mxfp4": "mxfp4", "mxfp8_e4m3": "mxfp8", "nvfp4": "nvfp4"}
LAYOUTS = {f"mlx_{bits}bit": bits for bits in (2, 3, 4, 5, 6, 8)}


def _options(args: Values) -> str:
    return f"mode={MODES[args['dtype']]!r}, stream=mx.cpu"


def block_decode(args: Values) -> str:
    packed = f"({TWO_TO_A_BYTE})" if lookup_any(args["dtype"]).bits == 4 else "codes"
    return (
        f"words = mx.array({packed}.view(np.uint32))\n"
        f"values = mx.dequantize(words, mx.array(scales), dtype=mx.float32, {_options(args)})\n"
        "result = np.array(values)"
    )


def block_encode(args: Values) -> str:
    return (
        f"words, scales = mx.quantize(mx.array(reals), {_options(args)})\n"
        "packed = np.array(words).view(np.uint8)\n"
        f"codes = {ONE_TO_A_BYTE if lookup_any(args['dtype']).bits == 4 else 'packed'}\n"
        "result = codes, np.array(scales), 1.0"
    )


def dequantize_tensor(args: Values) -> str:
    bits, real = lookup_any(args["dtype"]).bits, f"mx.{args['real_dtype']}"
    return (
        f"runs = values.reshape(*values.shape[:-1], -1, {32 // bits})\n"
        f"words = (runs << np.arange(0, 32, {bits})).sum(axis=-1).astype(np.uint32)\n"
        f"scale, bias = mx.array(scales, {real}), mx.array(-zero_points * scales, {real})\n"
        f"sizes = {args['block_size']}, {bits}\n"
        "x = mx.dequantize(mx.array(words), scale, bias, *sizes, stream=mx.cpu)\n"
        "result = np.array(x.astype(mx.float32))"
    )


def pack_layout(args: Values) -> str:
    bits = LAYOUTS[args["layout"]]
    return (
        f"x = mx.array(values - {2**bits - 1}, mx.float32)  # so that each scale is 1\n"
        f"result = np.array(mx.quantize(x, 32, {bits}, stream=mx.cpu)[0]).tobytes()"
    )


def unpack_layout(args: Values) -> str:
    (rows, columns), bits = args["shape"], LAYOUTS[args["layout"]]
    return (
        f"words = mx.array(np.frombuffer(data, np.uint32).reshape({rows}, -1))\n"
        f"ones = mx.ones(({rows}, {columns // 32}))\n"
        f"x = mx.dequantize(words, ones, 0 * ones, 32, {bits}, stream=mx.cpu)\n"
        "result = np.array(x).astype(np.int64)"
    )
