"""The schemes in which safetensors checkpoints keep quantised weights.

A weight is (code - zero) * scale / divisor + offset. Each part is a tensor, whose name is the
module's name and a suffix.
"""

from functools import cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from dtype_spec.files import read_toml


class Part(Struct, frozen=True, forbid_unknown_fields=True):
    suffix: str
    dtypes: tuple[str, ...] = ()  # if it may have only these
    transposed: bool = False  # it is stored as [inputs, outputs]
    packed: Literal["inputs", "outputs"] | None = None  # the axis along which codes share words
    layout: str = ""  # of those codes, unless they are a dense stream
    row_axes: int = 1  # the last axes of the tensor that make up one row
    optional: bool = False  # packed codes that lack a zero point have it in their middle
    needed_unless: str = ""  # a setting that must not be false, if an optional part is absent


class Scheme(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    source: str
    codes: Part
    scales: Part
    zeros: Part | None = None
    offsets: Part | None = None
    source_suffix: str = ".weight"  # of the tensor that it was made from
    moves_weights: bool = False  # its usual encoder is GPTQ
    format: str = ""  # a block format, which gives the codes, the scales and the group
    # Settings of config.json: the values that some must have, where "" is none, and others' names.
    when: dict[str, tuple[str, ...]] = {}
    bits: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    tile: tuple[str, ...] = ()
    # The suffixes of further tensors.
    divisor: str = ""
    group_index: str = ""  # the group of each input, if it is there
    shape: str = ""
    # With a state, which is JSON, blocks run through the flattened tensor.
    state: tuple[str, ...] = ()
    codebook: str = ""
    nested_scales: str = ""  # if they are there, the scales are themselves codes
    nested_codebook: str = ""


class _File(Struct, forbid_unknown_fields=True):
    version: int
    scheme: list[Scheme]


@cache
def schemes() -> list[Scheme]:
    return read_toml(Path(__file__).with_suffix(".toml"), _File, version=1).scheme
