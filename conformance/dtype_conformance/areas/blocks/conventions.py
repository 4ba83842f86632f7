"""Find the known recipe that an encoder follows."""

from collections.abc import Callable
from functools import cache

import numpy as np

from dtype_conformance.areas.blocks import weights
from dtype_conformance.areas.blocks.formats import block_size
from dtype_conformance.areas.blocks.pinned import settled
from dtype_reference import block_encode
from dtype_reference.dtypes import Array
from dtype_spec.calls import Answer, Call, Values
from dtype_spec.profiles import Profile

# An encoder that chooses other scales than a recipe for more of its blocks does not follow it.
_MOST_EXCEPTIONS = 0.1


class Conventions:
    """`named` has the options that the encoder names, and `ask` makes one call."""

    def __init__(
        self,
        profile: Profile,
        named: list[str],
        ask: Callable[[Call], Answer],
        found: dict[str, str],
    ) -> None:
        self._profile, self._named, self._ask = profile, named, ask
        self._found = found  # gains "mxfp4 recipe": "floor"
        self.settled = cache(self._settle)

    def _settle(self, dtype: str) -> dict[str, str]:
        permitted = self._profile.permitted("block_encode", {"dtype": dtype})["recipe"]
        if len(permitted) == 1:
            return {"recipe": permitted[0]}
        reals = _telling_weights(dtype)
        answer = self._ask(
            Call("block_encode", {"dtype": dtype, "reals": reals, "recipe": permitted[0]})
        )
        if answer.status != "result":
            return {"recipe": permitted[0]}
        misses = {recipe: _misses(dtype, reals, recipe, answer.result) for recipe in permitted}
        closest = min(permitted, key=misses.__getitem__)
        words = closest + ", with exceptions" * any(misses[closest])
        if misses[closest][0] > _MOST_EXCEPTIONS:
            words = "none that is known"
        self._found[f"{subject('recipe', dtype)} recipe"] = words
        return {"recipe": permitted[0] if "recipe" in self._named else closest}


def subject(option: str, dtype: str) -> str:
    return dtype


def _telling_weights(dtype: str) -> Array:
    """Peaks on either side of each threshold, and some far under the rest of the tensor."""
    thresholds = weights.thresholds()
    small = np.ldexp(np.float32(1.3), -np.arange(10, 24, dtype=np.int32))
    peaks = np.concatenate([thresholds, -thresholds * np.float32(1.001), small])
    blocks = weights.blocks_around(peaks, block_size(dtype), "recipes")
    return settled(dtype, blocks)


def _misses(dtype: str, reals: Array, recipe: str, got: Values) -> tuple[float, float]:
    """The shares of the scales, and of the codes, that are not the recipe's."""
    codes, scales, tensor_scale = block_encode(dtype, reals, recipe=recipe)
    is_alike = (got["codes"].shape, got["scales"].shape) == (codes.shape, scales.shape)
    if not is_alike or not np.isclose(got["tensor_scale"], tensor_scale, atol=0):
        return 1.0, 1.0
    return float(np.mean(got["scales"] != scales)), float(np.mean(got["codes"] != codes))
