"""The tensors that go into files, for a loader and a saver alike.

None holds a NaN, since a library may give one NaN for another, and these are compared as bytes.
"""

import math
from collections.abc import Callable

import numpy as np

from dtype_conformance.planning.grids import noise, noise_words
from dtype_reference import pack, tensor_nbytes
from dtype_reference.casts.exact import read
from dtype_reference.dtypes import Array, code_type, lookup_any
from dtype_reference.files.header import Shape, Tensor
from dtype_spec.errors import unknown

Tensors = dict[str, Tensor]

# With bit 6 of each byte clear, no exponent of a wide float or of a block's scale is all ones.
_FINITE = 0xBF
_MANY = 2050
# A matrix with a tail after its whole tiles, on each axis.
RAGGED = 131, 67


def tensor(dtype: str, shape: Shape, label: str = "") -> Tensor:
    """Noise, which differs with the label."""
    element, count = lookup_any(dtype), math.prod(shape)
    label = f"{dtype} {shape} {label}"
    if element.struct or dtype == "float32":
        data = np.frombuffer(noise(label, tensor_nbytes(dtype, shape)), np.uint8) & _FINITE
        return dtype, shape, data.tobytes()
    return _of_codes(dtype, shape, noise_words(label, count).view(np.uint64))


def _of_codes(dtype: str, shape: Shape, words: Array) -> Tensor:
    element = lookup_any(dtype)
    mask = 1 if dtype == "bool" else 2**element.bits - 1
    codes = (words & np.uint64(mask)).astype(code_type(element))
    if element.kind == "float":
        codes[read(element, codes).nan] = 0
    return dtype, shape, pack(f"uint{element.bits}", codes)


def _extremes(dtype: str) -> Tensor:
    """Every code of a narrow dtype. Of a wide one, each run of ones from either end."""
    bits = lookup_any(dtype).bits
    lows = [2**length - 1 for length in range(bits)]
    highs = [2**bits - 1 - low for low in lows]
    positive_highs = [high % 2 ** (bits - 1) for high in highs]
    codes = list(range(2**bits)) if bits <= 8 else [*lows, *highs, *positive_highs]
    return _of_codes(dtype, (len(codes),), np.array(codes, np.uint64))


def row_unit(format: str, dtype: str) -> int:
    """The fewest elements in a row: one block, or whole bytes where the format asks for that."""
    element = lookup_any(dtype)
    if element.struct:
        return element.struct.quants.length
    return 8 // math.gcd(8, element.bits) if format == "safetensors" else 1


def of_dtype(format: str, dtype: str) -> Tensors:
    """Packed dtypes come at odd counts, where the format has those."""
    unit = row_unit(format, dtype)
    tensors = {"matrix": tensor(dtype, (3, 5 * unit))}
    if lookup_any(dtype).struct:
        return tensors | {"one": tensor(dtype, (1, unit))}
    if lookup_any(dtype).bits < 8:
        tensors["one"] = tensor(dtype, (unit,))
    return tensors | {"extremes": _extremes(dtype), "long": tensor(dtype, (1031 * unit,))}


def _of_shapes(*shapes: Shape) -> Tensors:
    return {f"t{index}": tensor("float32", shape) for index, shape in enumerate(shapes)}


def with_names(*names: str) -> Tensors:
    return {name: tensor("float32", (3,), name) for name in names}


def _many() -> Tensors:
    numbers = np.arange(_MANY, dtype="<f4")
    return {f"blk.{n}": ("float32", (1,), numbers[n].tobytes()) for n in range(_MANY)}


# For each kind of file: words that read after "a file", and its tensors in a format.
KINDS: dict[str, tuple[str, Callable[[str], Tensors]]] = {
    "scalar": ("with a scalar", lambda _: _of_shapes((3,), (), (2,))),
    "empty": ("with empty tensors", lambda _: _of_shapes((0,), (3,), (2, 0), (0, 3))),
    "ranks": (
        "with ranks up to 4",
        lambda _: _of_shapes((5, 1), (1, 5), (2, 3, 4), (2, 1, 3), (2, 3, 4, 5)),
    ),
    "ranks-to-8": (
        "with ranks up to 8",
        lambda _: _of_shapes((2, 3, 1, 2, 3), (2, 1, 2, 1, 2, 1, 2, 3)),
    ),
    "rank-32": ("with rank 32", lambda _: _of_shapes((2, *(1,) * 29, 3, 2))),
    "large": (
        "with large tensors",
        lambda _: _of_shapes((257, 1031), (65_537, 1), (2, 65_537)),
    ),
    "many": ("with thousands of tensors", lambda _: _many()),
    "two-dtypes": (
        "with tensors of two widths",
        lambda _: {"a": tensor("float16", (3,)), "b": tensor("float32", (3,))},
    ),
    "similar-names": (
        "with names that begin or end alike",
        lambda _: with_names("blk.10.w", "blk.1.w_2", "x.blk.1.w", "blk.1.w", "blk.1.W"),
    ),
    "odd-names": (
        "with punctuation and keywords for names",
        lambda _: with_names('a"b\\c', "a b/c:0", "{[,]}", "shape", "dtype", "__proto__", "7"),
    ),
    "unicode-names": (
        "with names that are not ASCII",
        lambda _: with_names("größe", "重み", "\U0001d464.0"),
    ),
    "long-names": (
        "with long names",
        lambda format: with_names(*("w" * (62 if format == "gguf" else 300) + n for n in "01")),
    ),
}


def of_kind(format: str, kind: str) -> tuple[str, Tensors]:
    if kind not in KINDS:
        raise ValueError(unknown("kind of file", kind, KINDS))
    about, make = KINDS[kind]
    return about, make(format)
