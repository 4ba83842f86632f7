"""APyTypes. The adapter takes these names for its modes too."""

from dtype_conformance.adapters.snippets import unsigned
from dtype_reference.dtypes import format_of, lookup
from dtype_spec.calls import Values

IMPORTS = "from apytypes import APyFloatArray, QuantizationMode"

STOCHASTIC = "STOCH_WEIGHTED"
MODES = {
    "nearest-even": "TIES_EVEN",
    "nearest-away": "TIES_AWAY",
    "toward-zero": "TO_ZERO",
    "up": "TO_POS",
    "down": "TO_NEG",
}


def parameters(dtype: str) -> tuple[int, int, int]:
    fmt = format_of(lookup(dtype))
    return fmt.exponent_bits, fmt.mantissa_bits, fmt.bias


def cast(args: Values) -> str:
    old, new = (", ".join(map(str, parameters(args[side]))) for side in ("source", "target"))
    mode = MODES[args["rounding"]] if "rounding" in args else STOCHASTIC
    return (
        f"numbers = APyFloatArray.from_bits(codes.tolist(), {old})\n"
        f"rounded = numbers.cast({new}, QuantizationMode.{mode})\n"
        f"result = np.array(rounded.to_bits(), np.{unsigned(args['target'])})"
    )


stochastic_cast = cast
