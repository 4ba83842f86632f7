"""APyTypes, whose floats have any widths and bias, and IEEE's special codes."""

import apytypes
import numpy as np
from apytypes import APyFloatArray, QuantizationMode

from dtype_conformance.adapters.releases import require_release
from dtype_conformance.adapters.snippets.apytypes import MODES, STOCHASTIC, parameters
from dtype_reference.dtypes import Array, code_type, lookup

require_release("apytypes", apytypes.__version__)

LIBRARY = f"apytypes {apytypes.__version__}"
TAKES_DEFINED_DTYPES = True

apytypes.set_float_quantization_seed(0)


def cast(source: str, target: str, codes: Array, rounding: str) -> Array:
    if rounding not in MODES:
        raise NotImplementedError("it has no such mode")
    return _cast(source, target, codes, MODES[rounding])


def stochastic_cast(source: str, target: str, codes: Array) -> Array:
    return _cast(source, target, codes, STOCHASTIC)


def _cast(source: str, target: str, codes: Array, mode: str) -> Array:
    for dtype in source, target:
        fmt = lookup(dtype).format
        is_ieee = fmt and fmt.specials == "ieee" and fmt.signed and fmt.has_zero
        if not (fmt and is_ieee and not fmt.flushes and fmt.bias >= 0):
            raise NotImplementedError(f"it has no {dtype}")
    numbers = APyFloatArray.from_bits(codes.tolist(), *parameters(source))
    rounded = numbers.cast(*parameters(target), QuantizationMode[mode])
    return np.array(rounded.to_bits(), code_type(lookup(target)))
