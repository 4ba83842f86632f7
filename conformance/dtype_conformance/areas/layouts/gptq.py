"""GPTQ's layers.

A kernel may take one size of group, inputs in order alone, or no zero point but the midpoint, so
each of those is a kind of check. A scale has three bits, so that a product is exact in float16.
"""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.layouts.matrices import KERNEL_SIZE, codes, layout_of, many_codes, tile
from dtype_conformance.planning.grids import noise, noise_words, step
from dtype_conformance.planning.shapes import matrices, order
from dtype_reference import pack_layout
from dtype_reference.dtypes import Array
from dtype_reference.layouts.known import PackedLayout
from dtype_reference.layouts.packing import gptq_weights
from dtype_spec.calls import Pool, Step, Values
from dtype_spec.errors import unknown
from dtype_spec.layouts import definition_of
from dtype_spec.model import GridPoint

# By family, the inputs in a group. With 0, one group has them all.
_GROUP_SIZES = {"one-group": 0, **{f"groups-of-{size}": size for size in (1, 32, 64, 128)}}
_KINDS = "shuffled", "midpoint"
# A wide layer is gathered from this many runs of outputs.
_POOL_RUNS = 5


def weights_layout(args: Values) -> PackedLayout:
    return gptq_weights(definition_of(args["layout"]))


def run_length(args: Values) -> int:
    """The fewest codes that fill whole words: 8 of four bits, and 32 of three."""
    rows, _ = tile(weights_layout(args))
    return rows


def short_layer(point: GridPoint, groups: int, size: int, outputs: int, label: str = "") -> Step:
    weights = codes(weights_layout(point.args), (groups * size, outputs), label)
    zero_points = codes(layout_of(point), (groups, outputs), label)
    is_shuffled = point.grid.family == "shuffled"
    return step(
        point,
        data=pack_layout(weights_layout(point.args), weights),
        zero_data=pack_layout(layout_of(point), zero_points),
        scales=_scales(groups, outputs, label),
        g_idx=_groups(groups * size, size, is_shuffled, label),
    )


def _short_layers(point: GridPoint) -> Iterator[Step]:
    sizes = (1, 32, 32), (2, 16, 32), (3, 32, 64), (2, 128, 96)
    return (short_layer(point, *each) for each in sizes)


def kernel_layers(point: GridPoint) -> Iterator[Step]:
    if point.grid.family not in _GROUP_SIZES:
        raise ValueError(f"`shapes` needs one of the families {', '.join(_GROUP_SIZES)}")
    for kind in point.grid.inputs:
        if kind not in _KINDS:
            raise ValueError(unknown("kind of input", kind, _KINDS))
    size = _GROUP_SIZES[point.grid.family]
    # The usual groups come in whole tiles of a kernel. The rest have what the format allows.
    run = run_length(point.args)
    unit = (KERNEL_SIZE, size) if size >= KERNEL_SIZE else (run, run)
    short = 2 * KERNEL_SIZE, 3 * max(size, KERNEL_SIZE)
    shapes = matrices(point.shape, unit) if point.shape else [short]
    for place, (outputs, inputs) in enumerate(shapes):
        yield _gathered(point, inputs, outputs, f"{point.shape} {place}")


def of_outputs(args: Values, runs: Array, length: int) -> Values:
    """The arrays of a layer that has only some outputs, which are counted in runs of `length`."""
    groups, outputs = args["scales"].shape
    data = np.frombuffer(args["data"], np.uint32).reshape(-1, outputs)
    zero_data = np.frombuffer(args["zero_data"], np.uint32).reshape(groups, outputs // length, -1)
    return {
        "data": _columns(data, runs, length).tobytes(),
        "zero_data": zero_data.take(runs, axis=1).tobytes(),
        "scales": _columns(args["scales"], runs, length),
    }


def _columns(matrix: Array, runs: Array, length: int) -> Array:
    in_runs = matrix.reshape(len(matrix), -1, length)
    return in_runs.take(runs, axis=1).reshape(len(matrix), -1)


def _gathered(point: GridPoint, inputs: int, outputs: int, label: str) -> Step:
    length = run_length(point.args)
    run_count = outputs // length
    pool_runs = min(run_count, _POOL_RUNS)
    small = layer(point, inputs, pool_runs * length, label)
    runs = order(label, pool_runs, run_count)
    large = small | of_outputs(small, runs, length)
    pool = Pool(small, large, lambda result: {"reals": _columns(result["reals"], runs, length)})
    return step(point, **large)._replace(pool=pool)


def layer(point: GridPoint, inputs: int, outputs: int, label: str) -> Values:
    """The arrays of a call of the point's kind."""
    size = _GROUP_SIZES[point.grid.family] or inputs
    groups = inputs // size
    bits = weights_layout(point.args).bits
    zero_points = many_codes(layout_of(point), (groups, outputs), label)
    if "midpoint" in point.grid.inputs:
        zero_points[:] = 2 ** (bits - 1)
    return {
        "data": noise(f"weights {label}", inputs * outputs * bits // 8),
        "zero_data": pack_layout(layout_of(point), zero_points),
        "scales": _scales(groups, outputs, label),
        "g_idx": _groups(inputs, size, "shuffled" in point.grid.inputs, label),
    }


def _scales(groups: int, outputs: int, label: str) -> Array:
    words = noise_words(f"scales {label}", groups * outputs).reshape(groups, outputs)
    significands, exponents = 4 + words % 4, -5 - (words >> 8) % 5
    return np.asarray(np.ldexp(significands, exponents), np.float32)


def _groups(inputs: int, size: int, is_shuffled: bool, label: str) -> Array:
    """`g_idx`."""
    groups = np.arange(inputs) // size
    return groups[noise_words(f"order {label}", inputs).argsort()] if is_shuffled else groups


FAMILIES: Families = {
    **{("gptq_dequantize", family): _short_layers for family in ("in-order", "shuffled")},
    **{("gptq_dequantize", family): kernel_layers for family in _GROUP_SIZES},
}
