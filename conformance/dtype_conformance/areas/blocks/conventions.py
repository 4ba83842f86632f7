"""Tell which recipe an encoder follows, and measure how good it is."""

import numpy as np

from dtype_conformance.area import Ask, Conventions
from dtype_conformance.areas.blocks import bounds, weights
from dtype_conformance.areas.blocks.encoding import read_encoding
from dtype_conformance.areas.blocks.formats import block_size
from dtype_conformance.areas.blocks.pinned import settled
from dtype_reference.dtypes import lookup_any
from dtype_spec.calls import Call


def _probes(op: str, option: str, dtypes: tuple[str, ...]) -> list[Call]:
    """Peaks on either side of each threshold, and some far under the rest of the tensor."""
    [dtype], thresholds = dtypes, weights.thresholds()
    small = np.ldexp(np.float32(1.3), -np.arange(10, 24, dtype=np.int32))
    peaks = np.concatenate([thresholds, -thresholds * np.float32(1.001), small])
    blocks = weights.blocks_around(peaks, block_size(dtype), "recipes")
    return [Call(op, {"dtype": dtype, "reals": settled(dtype, blocks)})]


def _measure(bare: Call, ask: Ask) -> dict[str, str] | None:
    """The ratio that `block/precision` judges, for the report to give on a pass too."""
    dtype = lookup_any(bare.args["dtype"])
    if not {"block_encode": dtype.block, "ggml_encode": dtype.struct}.get(bare.op):
        return None
    args = bare.args | {"reals": weights.realistic(dtype.name)}
    answer = ask(Call(bare.op, args))
    if answer.status != "result":
        return None
    try:
        encoding = read_encoding(args, answer.result)
    except ValueError:  # the checks say what is wrong with its form
        return None
    found = bounds.precision(encoding) if np.isfinite(encoding.values).all() else None
    if found is None:
        return None
    return {f"{dtype.name} error": f"{found.ratio:.2f} times the plain recipe's"}


CONVENTIONS = Conventions(_probes, most_exceptions=0.1, measure=_measure)
