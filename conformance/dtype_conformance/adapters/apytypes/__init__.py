"""APyTypes, whose floats have any widths and bias, and IEEE's special codes."""

import apytypes
import numpy as np
from apytypes import APyFloatArray, QuantizationMode

from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import Array, code_type, lookup
from dtype_reference.formats.floats import Format

require_release("apytypes", apytypes.__version__)

LIBRARY = f"apytypes {apytypes.__version__}"
TAKES_DEFINED_DTYPES = True

_MODES = {
    "nearest-even": QuantizationMode.TIES_EVEN,
    "nearest-away": QuantizationMode.TIES_AWAY,
    "toward-zero": QuantizationMode.TO_ZERO,
    "up": QuantizationMode.TO_POS,
    "down": QuantizationMode.TO_NEG,
}

apytypes.set_float_quantization_seed(0)


def cast(source: str, target: str, codes: Array, rounding: str) -> Array:
    if rounding not in _MODES:
        raise NotImplementedError("it has no such mode")
    return _cast(source, target, codes, _MODES[rounding])


def stochastic_cast(source: str, target: str, codes: Array) -> Array:
    return _cast(source, target, codes, QuantizationMode.STOCH_WEIGHTED)


def _cast(source: str, target: str, codes: Array, mode: QuantizationMode) -> Array:
    old = _format(source)
    new = _format(target)
    numbers = APyFloatArray.from_bits(
        codes.tolist(), old.exponent_bits, old.mantissa_bits, old.bias
    )
    rounded = numbers.cast(new.exponent_bits, new.mantissa_bits, new.bias, mode)
    return np.array(rounded.to_bits(), code_type(lookup(target)))


def _format(dtype: str) -> Format:
    fmt = lookup(dtype).format
    is_ieee = fmt and fmt.specials == "ieee" and fmt.signed and fmt.has_zero
    if not fmt or not is_ieee or fmt.flushes or fmt.bias < 0:
        raise NotImplementedError(f"it has no {dtype}")
    return fmt
