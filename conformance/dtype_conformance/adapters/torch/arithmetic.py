"""torch's elementwise operators, on any device."""

from typing import Any

import torch

from dtype_conformance.adapters.torch.casts import codes_of, tensor_of
from dtype_reference.arithmetic.operators import COMPARISONS
from dtype_reference.dtypes import Array

# `torch.equal` compares whole tensors.
_OWN_NAMES = {"equal": "eq"}


def elementwise(operator: str, dtype: str, operands: Array, device: str = "cpu") -> Any:
    if operator == "fma":
        raise NotImplementedError("it has no fma: `addcmul` does not promise one rounding")
    tensors = tensor_of(dtype, operands, device)
    try:
        answers = getattr(torch, _OWN_NAMES.get(operator, operator))(*tensors)
    except RuntimeError as error:
        if "not implemented for" in str(error):  # older releases raise no NotImplementedError
            raise NotImplementedError(str(error)) from None
        raise
    return codes_of("bool" if operator in COMPARISONS else dtype, answers)
