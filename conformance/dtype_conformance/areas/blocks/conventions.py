"""The weights that tell one encoder's recipe from another's."""

import numpy as np

from dtype_conformance.area import Conventions
from dtype_conformance.areas.blocks import weights
from dtype_conformance.areas.blocks.formats import block_size
from dtype_conformance.areas.blocks.pinned import settled
from dtype_spec.calls import Call


def _probes(op: str, option: str, dtypes: tuple[str, ...]) -> list[Call]:
    """Peaks on either side of each threshold, and some far under the rest of the tensor."""
    [dtype], thresholds = dtypes, weights.thresholds()
    small = np.ldexp(np.float32(1.3), -np.arange(10, 24, dtype=np.int32))
    peaks = np.concatenate([thresholds, -thresholds * np.float32(1.001), small])
    blocks = weights.blocks_around(peaks, block_size(dtype), "recipes")
    return [Call(op, {"dtype": dtype, "reals": settled(dtype, blocks)})]


CONVENTIONS = Conventions(_probes, most_exceptions=0.1)
