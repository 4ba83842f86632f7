"""The families of products. Each makes the calls of one M, N and K."""

from collections.abc import Callable, Iterator

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.matmul import activations, operands, probes
from dtype_conformance.areas.matmul.shapes import Shape, aligned, group_of, shapes
from dtype_conformance.areas.matmul.weights import FINE, drawn, lowest_bit, with_random_weights
from dtype_conformance.planning.grids import sample
from dtype_conformance.planning.shapes import TILE
from dtype_reference.dtypes import Array, code_type, lookup, lookup_any
from dtype_spec.calls import Call, Step, Values
from dtype_spec.model import GridPoint

Family = Callable[[GridPoint, Shape, str], Iterator[Values]]

# A sum of whole units is exact, in any order, if their magnitudes total no more than this.
_EXACT_IN_FLOAT32, _EXACT_IN_FLOAT16, _EXACT_IN_BFLOAT16 = 2**24, 2**11, 2**8
_MOST_CALLS_OF_A_SHAPE = 3
# 32 of these overflow a float16. Activations of language models reach such sizes.
_LARGE = 127 * 32


def _with_weights(point: GridPoint, shape: Shape, label: str, factor: float = 1) -> Values:
    """With activations of 0."""
    rows, _, columns = shape
    args = with_random_weights(point.args, point.grid.inputs, shape, label, factor)
    return operands.with_activations(args, np.zeros((rows, columns), np.float32))


def _dense(point: GridPoint, shape: Shape, label: str) -> Iterator[Values]:
    """Where a whole row would total too much, its runs are shared among the rows and the calls."""
    rows, _, columns = shape
    args = _with_weights(point, shape, label)
    magnitudes = _magnitudes_in_units(args)

    def is_exact(own: Values) -> bool:
        scaled = operands.activations(own)
        totals = np.abs(scaled) @ magnitudes.T
        return bool(totals.max() / lowest_bit(scaled) <= _EXACT_IN_FLOAT32)

    # bfloat16 must hold each activation, with its fraction.
    for largest in (30, 3) if point.grid.family == "between" else (126, 15, 3):
        numbers = activations.dense(args, point.grid.family, (rows, columns), label, largest)
        calls = [operands.with_activations(args, numbers)]
        if is_exact(calls[0]):
            yield from calls
            return
    parts = 2
    while not all(map(is_exact, calls := _thinned(args, numbers, parts))) and parts < columns:
        parts *= 2
    yield from calls


def _magnitudes_in_units(args: Values) -> Array:
    """Of the weights. The unit is their lowest bit."""
    weights = operands.weights(args)
    magnitudes = operands.magnitudes(args, weights)
    magnitudes /= lowest_bit(weights)
    return magnitudes


def _thinned(args: Values, numbers: Array, parts: int) -> list[Values]:
    turns = range(min(-(-parts // len(numbers)), _MOST_CALLS_OF_A_SHAPE))
    return [operands.with_activations(args, activations.thinned(numbers, parts, t)) for t in turns]


def sparse_count(args: Values) -> int:
    """How many terms a row may have, for its sum to be exact in a 16-bit float."""
    magnitudes = _magnitudes_in_units(args)
    most = _EXACT_IN_BFLOAT16 if args.get("real_dtype") == "bfloat16" else _EXACT_IN_FLOAT16
    return int(np.clip(most // max(magnitudes.max(), 1), 1, magnitudes.shape[1]))


def _sparse(point: GridPoint, shape: Shape, label: str) -> Iterator[Values]:
    rows, _, columns = shape
    args = _with_weights(point, shape, label)
    among, count = activations.edges_first(columns, label), sparse_count(args)
    for turn in range(2 if rows == 1 else 1):
        numbers = activations.sparse((rows, columns), among, count, turn)
        yield operands.with_activations(args, numbers)
    if rows > 2 * TILE or point.shape == "again":
        yield args


def _mixed(point: GridPoint, shape: Shape, label: str) -> Iterator[Values]:
    """A few activations of both signs, whose sizes differ from block to block."""
    rows, _, columns = shape
    sizes = drawn(label, np.array([1, -1, 0.5, -0.5, 0.25, -0.25]) * 187 / 256, (rows, columns))
    among = activations.edges_first(columns, label)
    numbers = activations.sparse((rows, columns), among, min(4, columns), 0) * sizes
    yield operands.with_activations(_with_weights(point, shape, label), numbers)


def _large(point: GridPoint, shape: Shape, label: str) -> Iterator[Values]:
    """The weights are small, so that each product and each result fits a float16."""
    rows, _, columns = shape
    numbers = np.zeros((rows, columns))
    numbers[:, :32] = _LARGE
    yield operands.with_activations(_with_weights(point, shape, label, 2.0**-6), numbers)


def _fine_scales(point: GridPoint, shape: Shape, label: str) -> Iterator[Values]:
    rows, _, columns = shape
    numbers = activations.sparse((rows, columns), activations.edges_first(columns, label), 1, 0)
    yield operands.with_activations(_with_weights(point, shape, label, FINE), numbers)


def _codes(point: GridPoint, shape: Shape, label: str) -> Iterator[Values]:
    """Each row of weights is one code of a float, and each row of a float product's `a` too."""
    rows, outputs, columns = shape
    args = _with_weights(point, shape, label)
    picks = activations.sparse((rows, columns), activations.edges_first(columns, label), 1, 0)
    name = next(name for name in ("values", "codes", "b") if name in args)
    codes = _float_codes(operands.weight_dtype(args))
    for first in range(0, len(codes), outputs):
        args = operands.with_activations(args, picks)
        if "left" in args:
            own = np.resize(_float_codes(args["left"])[first:], rows)[:, np.newaxis]
            item = code_type(lookup(operands.element_of(args["left"])))
            args["a"] = (picks * own).astype(item)
        by_row = np.resize(codes[first:], outputs).astype(args[name].dtype)
        yield args | {name: np.repeat(by_row[:, np.newaxis], columns, axis=1)}


def _float_codes(dtype: str) -> Array:
    """Every finite code. Of 16 bits, a sample of those whose products a float16 can hold."""
    codes, values = operands.levels(dtype)
    if lookup_any(dtype).bits <= 8:
        return codes
    return sample(codes[(np.abs(values) >= 2**-6) & (np.abs(values) <= 2**6)], 256)


def _probe(point: GridPoint) -> Iterator[Step]:
    make = _PROBES[point.grid.family]
    yield Step(Call(point.grid.op, make(_with_weights(point, probes.SHAPE, "probe"))))


BY_NAME: dict[str, Family] = {
    **dict.fromkeys(["symmetric", "minmax", "between", "dense"], _dense),
    "sparse": _sparse,
    "mixed": _mixed,
    "large": _large,
    "fine-scales": _fine_scales,
    "codes": _codes,
}


def steps(point: GridPoint) -> Iterator[Step]:
    family = point.grid.family
    if family not in BY_NAME:
        raise ValueError(f"`shapes` needs one of the families {', '.join(BY_NAME)}")
    own = shapes(point)
    is_usual = not point.shape and "short-groups" not in point.grid.inputs
    if is_usual and family not in ("symmetric", "minmax", "dense"):
        own = own[:3:2]  # one row and a few, as the aligned shape has many
    for place, shape in enumerate(own):
        for args in BY_NAME[family](point, shape, f"{point.shape} {place}"):
            yield Step(Call(point.grid.op, args))


def blank_calls(point: GridPoint) -> Iterator[Values]:
    for shape in (1, 16, group_of(point.args)), aligned(point.args, 1), aligned(point.args):
        yield _with_weights(point, shape, "blank")


_PROBES = {"activations": probes.activation_probe, "accumulator": probes.accumulator_probe}
# A float product's activations are codes, which no quantiser meets. ggml's codes are no floats.
_OF_EVERY_PRODUCT = "sparse", "mixed", "fine-scales", "accumulator"
_OF_REALS = "symmetric", "minmax", "between", "large", "activations"
_NAMES = {
    "quantized_matmul": (*_OF_REALS, "codes"),
    "block_matmul": (*_OF_REALS, "codes"),
    "ggml_matmul": _OF_REALS,
    "float_matmul": ("dense", "codes"),
}
FAMILIES: Families = {
    (op, name): _probe if name in _PROBES else steps
    for op, names in _NAMES.items()
    for name in (*_OF_EVERY_PRODUCT, *names)
}
