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
