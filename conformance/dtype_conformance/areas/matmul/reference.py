"""The reference's products, and the other right answer that a kernel may give: -0 for 0."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

import dtype_reference as reference
from dtype_reference.dtypes import Array


def _with_variants(product: Callable[..., Array]) -> Callable[..., Array]:
    @wraps(product, assigned=("__name__",))
    def varied(*arguments: Any, zeros: str = "", **options: str) -> Array:
        # So that the spec is put to the reference's own default too.
        unusual = {name: value for name, value in options.items() if value != "float32"}
        result = product(*arguments, **unusual)
        return np.where(result == 0, np.float32(-0.0), result) if zeros else result

    return varied


quantized_matmul = _with_variants(reference.quantized_matmul)
block_matmul = _with_variants(reference.block_matmul)
ggml_matmul = _with_variants(reference.ggml_matmul)
float_matmul = _with_variants(reference.float_matmul)
