"""gfloat. The adapter takes these names for its formats and modes too."""

from dtype_conformance.adapters.snippets import unsigned
from dtype_spec.calls import Values

IMPORTS = "import gfloat\nfrom gfloat import formats"

FORMATS = {
    "float32": "format_info_binary32",
    "float16": "format_info_binary16",
    "bfloat16": "format_info_bfloat16",
    "float8_e4m3fn": "format_info_ocp_e4m3",
    "float8_e5m2": "format_info_ocp_e5m2",
    "float8_e8m0fnu": "format_info_ocp_e8m0",
    "float6_e2m3fn": "format_info_ocp_e2m3",
    "float6_e3m2fn": "format_info_ocp_e3m2",
    "float4_e2m1fn": "format_info_ocp_e2m1",
}
BLOCK_FORMATS = {
    **{name: f"format_info_{name}" for name in ("mxfp8_e4m3", "mxfp8_e5m2", "mxint8")},
    **{name: f"format_info_{name}" for name in ("mxfp6_e2m3", "mxfp6_e3m2")},
    "mxfp4": "format_info_mxfp4_e2m1",
}
MODES = {
    "nearest-even": "TiesToEven",
    "nearest-away": "TiesToAway",
    "toward-zero": "TowardZero",
    "up": "TowardPositive",
    "down": "TowardNegative",
}


def element_bits(args: Values) -> str:
    return f"result = formats.{FORMATS[args['dtype']]}.bits"


def finite_limits(args: Values) -> str:
    return f"info = formats.{FORMATS[args['dtype']]}\nresult = info.code_of_min, info.code_of_max"


def cast(args: Values) -> str:
    source, target = args["source"], args["target"]
    numbers = "codes.view(np.float64)"
    if source != "float64":
        numbers = f"gfloat.decode_ndarray(formats.{FORMATS[source]}, codes.astype(np.int64))"
    if target == "float64":
        return f"result = {numbers}"
    mode = f"gfloat.RoundMode.{MODES[args['rounding']]}, sat={args['overflow'] == 'saturate'}"
    return (
        f"info = formats.{FORMATS[target]}\n"
        f"rounded = gfloat.round_ndarray(info, {numbers}, {mode})\n"
        f"result = gfloat.encode_ndarray(info, rounded).astype(np.{unsigned(target)})"
    )


_EACH_BLOCK = (
    "for row, block in np.ndindex(scales.shape):\n    own = row, slice(32 * block, 32 * block + 32)"
)


def block_decode(args: Values) -> str:
    return (
        f"info = formats.{BLOCK_FORMATS[args['dtype']]}\n"
        f"result = np.zeros(codes.shape, np.float32)\n{_EACH_BLOCK}\n"
        "    scale = int(scales[row, block])\n"
        "    result[own] = list(gfloat.decode_block(info, [scale, *codes[own].tolist()]))"
    )


def block_encode(args: Values) -> str:
    rows, columns = args["reals"].shape
    return (
        f"info = formats.{BLOCK_FORMATS[args['dtype']]}\n"
        "codes = np.zeros(reals.shape, np.uint8)\n"
        f"scales = np.zeros(({rows}, {-(-columns // 32)}), np.uint8)\n{_EACH_BLOCK}\n"
        "    x = reals[own].astype(np.float64)\n"
        "    scale = float(gfloat.compute_scale_amax(info.etype.emax, x))\n"
        "    scales[row, block], *codes[own] = gfloat.encode_block(info, scale, x / scale)\n"
        "result = codes, scales, 1.0"
    )
