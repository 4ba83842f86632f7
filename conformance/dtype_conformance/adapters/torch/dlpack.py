"""torch's DLPack exchange."""

from typing import Any

import numpy as np
import torch

from dtype_reference.dtypes import Array

# torch has fp4 only in pairs, the first of each in the low nibble, and its shape counts the pairs.
_FLOAT4 = "float4_e2m1fn"
_FLOAT4_PAIRS = "float4_e2m1fn_x2"

from_dlpack = torch.from_dlpack


def make_tensor(dtype: str, codes: Array) -> Any:
    if dtype == _FLOAT4:
        if not codes.ndim or codes.shape[-1] % 2:
            raise NotImplementedError(f"it has no such tensor of {dtype}")
        return make_tensor(_FLOAT4_PAIRS, codes[..., 0::2] | (codes[..., 1::2] << 4))
    if not hasattr(torch, dtype):
        raise NotImplementedError(f"it has no such tensor of {dtype}")
    return torch.from_numpy(codes.view(f"i{codes.itemsize}")).view(getattr(torch, dtype))


def read_tensor(tensor: Any) -> tuple[str, Array]:
    name = str(tensor.dtype).removeprefix("torch.")
    codes = tensor.view(getattr(torch, f"int{8 * tensor.itemsize}")).numpy()
    if name == _FLOAT4_PAIRS:
        nibbles = np.stack([codes & 0xF, (codes >> 4) & 0xF], axis=-1)
        name, codes = _FLOAT4, nibbles.reshape(*codes.shape[:-1], -1)
    return name, codes
