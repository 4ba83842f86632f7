"""An adapter for a decoder of ggml's block types: `dtypeproof check adapter.py`.

`my_q8_0_to_floats` stands in for your library. If that has an encoder too, add
`ggml_encode(dtype, reals)`, which returns the bytes of a float32 matrix.
"""

import numpy as np
from numpy.typing import NDArray

LIBRARY = "my library"

DTYPES = ["ggml_q8_0"]  # list each type that your library has, such as "ggml_q4_k"


def my_q8_0_to_floats(data: bytes) -> NDArray[np.float32]:
    blocks = np.frombuffer(data, [("d", "<f2", (1,)), ("qs", "i1", (32,))])
    with np.errstate(invalid="ignore"):
        return np.ravel(blocks["d"].astype(np.float32) * blocks["qs"])


def ggml_decode(dtype: str, data: bytes, count: int) -> NDArray[np.float32]:
    """The `count` numbers that these whole blocks stand for."""
    if dtype not in DTYPES:
        raise NotImplementedError
    return my_q8_0_to_floats(data)  # REPLACE with a call of your library
