"""JAX's DLPack exchange."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from dtype_reference.dtypes import Array

from_dlpack = jnp.from_dlpack


def make_tensor(dtype: str, codes: Array) -> Any:
    # It names the fp6 types, but its CPU backend has none.
    if not hasattr(jnp, dtype) or dtype.startswith("float6_"):
        raise NotImplementedError(f"it has no {dtype}")
    return jax.device_put(codes.view(getattr(jnp, dtype)), jax.devices("cpu")[0])


def read_tensor(tensor: Any) -> tuple[str, Array]:
    return tensor.dtype.name, np.asarray(tensor)
