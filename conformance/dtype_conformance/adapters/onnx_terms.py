"""Our dtypes and options in ONNX's words. Snippets use these too, so onnx is not imported."""

from dtype_conformance.adapters.arrays import NUMPY_TYPES

# Each dtype's name in `TensorProto`, and the first opset whose Cast has it.
TYPES = {name: (name.upper(), 6) for name in NUMPY_TYPES} | {
    "float32": ("FLOAT", 6),
    "float64": ("DOUBLE", 6),
    "bfloat16": ("BFLOAT16", 13),
    "float8_e4m3fn": ("FLOAT8E4M3FN", 19),
    "float8_e4m3fnuz": ("FLOAT8E4M3FNUZ", 19),
    "float8_e5m2": ("FLOAT8E5M2", 19),
    "float8_e5m2fnuz": ("FLOAT8E5M2FNUZ", 19),
    "int4": ("INT4", 21),
    "uint4": ("UINT4", 21),
    "float4_e2m1fn": ("FLOAT4E2M1", 23),
    "float8_e8m0fnu": ("FLOAT8E8M0", 24),
    "int2": ("INT2", 25),
    "uint2": ("UINT2", 25),
    "float6_e2m3fn": ("FLOAT6E2M3", 28),
    "float6_e3m2fn": ("FLOAT6E3M2", 28),
}
_ROUND_MODES = {"up": "up", "down": "down", "nearest-away": "nearest"}


def opset(profile: str, *dtypes: str) -> int:
    """The oldest opset that behaves as the profile says and has these dtypes."""
    oldest = 19 if profile == "onnx-19" else 24
    return max([oldest, *(TYPES[dtype][1] for dtype in dtypes if dtype in TYPES)])


def cast_attributes(target: str, rounding: str, overflow: str, version: int) -> dict[str, object]:
    return _round_mode(target, rounding) | _saturate(target, overflow, version)


def _round_mode(target: str, rounding: str) -> dict[str, object]:
    if target == "float8_e8m0fnu" and rounding in _ROUND_MODES:
        return {"round_mode": _ROUND_MODES[rounding]}
    if target == "float8_e8m0fnu" or rounding != "nearest-even":
        raise NotImplementedError(f"Cast to {target} cannot be told to round {rounding}")
    return {}


def _saturate(target: str, overflow: str, version: int) -> dict[str, object]:
    if target.startswith("float8"):
        saturating = "saturate-finite" if "fnuz" in target and version < 24 else "saturate"
        if overflow in ("nonsaturate", saturating):
            return {"saturate": int(overflow == saturating)}
    elif overflow == ("saturate" if target.startswith(("float4", "float6_")) else "nonsaturate"):
        return {}
    raise NotImplementedError(f"Cast to {target} cannot be told to {overflow}")
