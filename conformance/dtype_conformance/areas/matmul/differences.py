"""Point at the first wrong element of a product, and at its weight if it has only one term."""

import numpy as np

from dtype_conformance.areas.blocks.fields import element_in_words
from dtype_conformance.areas.casts.distance import steps_between
from dtype_conformance.areas.matmul import operands
from dtype_conformance.expectation import Expectation, Observation
from dtype_reference import encode, nbytes
from dtype_reference.dtypes import Array, lookup, struct_of
from dtype_spec.calls import Values


def note(expectation: Expectation, got: Values) -> str:
    right, product = expectation.result["product"], got["product"]
    if product.shape != right.shape:
        return f"its shape is {product.shape}, not {right.shape}"
    wrong = expectation.wrong_items(got)["product"]
    return wrong_element(expectation.step.call.args, wrong, right, product) if wrong.any() else ""


def wrong_element(args: Values, wrong: Array, right: Array, got: Array) -> str:
    row, output = map(int, np.argwhere(wrong)[0])
    outcome = f"{got[row, output]:.9g}, not {right[row, output]:.9g}"
    activations = operands.activations(args)[row]
    columns = np.flatnonzero(activations)
    if len(columns) != 1:
        return f"element [{row}, {output}] is a sum of {len(columns)} terms, and is {outcome}"
    column = int(columns[0])
    weight = f"weight [{output}, {column}] ({_weight_in_words(args, output, column)})"
    return (
        f"element [{row}, {output}] is {activations[column]:.9g} times {weight}, and is {outcome}"
    )


def _weight_in_words(args: Values, output: int, column: int) -> str:
    size = operands.group_size(args)
    group = column // size if size else 0
    if "data" in args:
        _, outputs, _ = operands.shape_of(args)
        blocks = np.frombuffer(args["data"], np.uint8)
        blocks = blocks.reshape(outputs, -1, nbytes(args["dtype"], size))
        return element_in_words(struct_of(args["dtype"]), blocks[output, group], column % size)
    if "values" in args:
        scale, zero_point = (args[name][output, group] for name in ("scales", "zero_points"))
        return f"code {args['values'][output, column]}, scale {scale:.9g}, zero point {zero_point}"
    if "b" in args:
        return f"code {args['b'][output, column]:#x}, scale {args['b_scales'][output, group]:.9g}"
    return f"code {args['codes'][output, column]:#x}, scale code {args['scales'][output, group]:#x}"


def steps_off(seen: Observation) -> Array | None:
    """In values of the real dtype."""
    right, got = seen.expectation.result["product"], seen.answer.result["product"]
    if got.shape != right.shape:
        return None
    wrong = seen.expectation.wrong_items(seen.answer.result)["product"]
    dtype = seen.step.call.args.get("real_dtype", "float32")
    steps = steps_between(lookup(dtype), encode(dtype, got[wrong]), encode(dtype, right[wrong]))
    return np.asarray(np.maximum(steps, 1))
