"""For each built-in adapter, the direct calls of its library that an operation comes down to.

A function here is named after an operation and takes that call's arguments, with `library` added.
It returns lines that set `result`, and may use each array and `bytes` argument by its name.
No module here imports its library. `tests/peers/test_reproductions.py` holds each snippet to
its adapter's answer.
"""

from dtype_reference.dtypes import code_type, lookup


def unsigned(dtype: str) -> str:
    """The name of the unsigned type that holds a code."""
    return code_type(lookup(dtype)).name


def numpy_type(dtype: str) -> str:
    return "np.bool_" if dtype in ("bool", "bool1") else f"np.{dtype}"


# In four-bit block formats, the first of each pair of codes has the low nibble.
TWO_TO_A_BYTE = "codes[:, ::2] | codes[:, 1::2] << 4"
ONE_TO_A_BYTE = "np.stack([packed & 15, packed >> 4], axis=-1).reshape(len(packed), -1)"
