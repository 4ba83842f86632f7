"""Smaller matrices that may show the same fault, in shapes that a kernel still takes."""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.areas.layouts import gptq, matrices
from dtype_conformance.areas.tensors.shrinking import parts
from dtype_reference import unpack_layout
from dtype_reference.layouts.packing import layout_named
from dtype_spec.calls import Call, Values
from dtype_spec.layouts import definition_of


def smaller(call: Call) -> Iterator[Call]:
    changes = _smaller_layers(call.args) if call.op == "gptq_dequantize" else _submatrices(call)
    return (Call(call.op, call.args | changed) for changed in changes)


def _submatrices(call: Call) -> Iterator[Values]:
    op, args = call
    layout = layout_named(definition_of(args["layout"]))
    if op == "pack_layout":
        values = args["values"]
    else:
        values = unpack_layout(layout, args["data"], args["shape"])
    for axis, kept in parts(values.shape, matrices.whole_shape(layout, 1, 1)):
        yield matrices.arguments(op, layout, values.take(np.arange(kept.start, kept.stop), axis))


def _smaller_layers(args: Values) -> Iterator[Values]:
    groups, outputs = args["scales"].shape
    inputs = len(args["g_idx"])
    size, run = inputs // groups, gptq.run_length(args)
    units = max(size if groups > 1 else 0, matrices.KERNEL_SIZE), matrices.KERNEL_SIZE
    for axis, kept in parts((inputs, outputs), units):
        if axis == 0:
            yield _of_inputs(args, kept)
        else:
            yield gptq.of_outputs(args, np.arange(kept.start // run, kept.stop // run), run)


def _of_inputs(args: Values, kept: range) -> Values:
    """These inputs, in full groups again. Those that were shuffled keep their order of groups."""
    groups, outputs = args["scales"].shape
    size = len(args["g_idx"]) // groups
    ranks = args["g_idx"][kept.start : kept.stop].argsort(kind="stable").argsort()
    own_groups = slice(kept.start // size, -(-kept.stop // size))
    zero_data = np.frombuffer(args["zero_data"], np.uint8).reshape(groups, -1)
    row_bits = outputs * gptq.weights_layout(args).bits
    return {
        "data": args["data"][kept.start * row_bits // 8 : kept.stop * row_bits // 8],
        "zero_data": zero_data[own_groups].tobytes(),
        "scales": args["scales"][own_groups].copy(),
        "g_idx": ranks // size,
    }
