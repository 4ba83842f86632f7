"""gfloat. The adapter takes these names for its formats and modes too."""

from typing import Any

from dtype_conformance.adapters.snippets import unsigned
from dtype_reference.dtypes import format_of, lookup
from dtype_reference.formats.floats import Format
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


VARIANTS = {"any": "Stochastic", "A": "StochasticFastest", "B": "StochasticFast", "C": "Stochastic"}


def parameters(fmt: Format) -> dict[str, Any]:
    """A defined float, as the arguments of `FormatInfo`. `domain` is the name of one."""
    top_code = 2 ** (fmt.exponent_bits + fmt.mantissa_bits) - 1
    return {
        "k": fmt.bits,
        "precision": fmt.mantissa_bits + 1,
        "bias": fmt.bias,
        "is_signed": fmt.signed,
        "domain": "Finite" if fmt.infinity is None else "Extended",
        "has_nz": fmt.signed and fmt.has_zero and not fmt.nan_is_minus_zero,
        "num_high_nans": top_code - (fmt.infinity or fmt.largest),
        "has_subnormals": fmt.has_zero,
        "is_twos_complement": False,
    }


def _info(dtype: str) -> str:
    if dtype in FORMATS:
        return f"formats.{FORMATS[dtype]}"
    keys = parameters(format_of(lookup(dtype)))
    keys["domain"] = f"gfloat.Domain.{keys['domain']}"
    return f"gfloat.FormatInfo({dtype!r}, {', '.join(f'{k}={v}' for k, v in keys.items())})"


def element_bits(args: Values) -> str:
    return f"result = {_info(args['dtype'])}.bits"


def finite_limits(args: Values) -> str:
    return f"info = {_info(args['dtype'])}\nresult = info.code_of_min, info.code_of_max"


def cast(args: Values) -> str:
    source, target = args["source"], args["target"]
    numbers = "codes.view(np.float64)"
    if source != "float64":
        numbers = f"gfloat.decode_ndarray({_info(source)}, codes.astype(np.int64))"
    if target == "float64":
        return f"result = {numbers}"
    if "random" in args:
        mode = f"gfloat.RoundMode.{VARIANTS[args['variant']]}, True, random, {args['random_bits']}"
    else:
        mode = f"gfloat.RoundMode.{MODES[args['rounding']]}, sat={args['overflow'] == 'saturate'}"
    return (
        f"info = {_info(target)}\n"
        f"rounded = gfloat.round_ndarray(info, {numbers}, {mode})\n"
        f"result = gfloat.encode_ndarray(info, rounded).astype(np.{unsigned(target)})"
    )


stochastic_cast_from_bits = cast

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
