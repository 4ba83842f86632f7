"""An encoder's answer beside its input, with a row for each group."""

from typing import NamedTuple

import numpy as np

from dtype_conformance.expectation import Breach
from dtype_reference import decode
from dtype_reference.dtypes import Array, DType, limits, lookup
from dtype_reference.groups.cutting import group_counts
from dtype_spec.calls import Values
from dtype_spec.defined import cache_by_dtype


class Cut(NamedTuple):
    """How a matrix lies in groups."""

    shape: tuple[int, ...]
    group_shape: tuple[int, ...]

    @property
    def counts(self) -> tuple[int, int]:
        return group_counts(self.shape, self.group_shape)

    @property
    def _lengths(self) -> list[int]:
        """Of a group, which may be asked to be larger than the matrix."""
        return [max(min(pair), 1) for pair in zip(self.shape, self.group_shape, strict=True)]

    @property
    def group_size(self) -> int:
        height, width = self._lengths
        return height * width

    def by_group(self, matrix: Array) -> Array:
        """A short group is filled with copies of its last row or column."""
        (down, across), (height, width) = self.counts, self._lengths
        missing = down * height - self.shape[0], across * width - self.shape[1]
        if any(missing):
            matrix = np.pad(matrix, [(0, length) for length in missing], "edge")
        tiles = matrix.reshape(down, height, across, width).swapaxes(1, 2)
        return tiles.reshape(down * across, height * width)

    def as_matrix(self, groups: Array) -> Array:
        (down, across), (height, width) = self.counts, self._lengths
        tiles = groups.reshape(down, across, height, width).swapaxes(1, 2)
        whole = tiles.reshape(down * height, across * width)
        return np.ascontiguousarray(whole[: self.shape[0], : self.shape[1]])


class Encoding(NamedTuple):
    """Its arrays are [groups, elements], or [groups, 1] where a group has one of a thing."""

    dtype: DType
    real_dtype: str
    cut: Cut
    reals: Array
    least: Array
    greatest: Array
    scales: Array
    offsets: Array
    decoded: Array
    errors: Array

    @property
    def amax(self) -> Array:
        return np.asarray(np.maximum(-self.least, self.greatest))

    def breach(self, kind: str, flags: Array, remark: str = "") -> Breach:
        """Its note tells of the first group that has a flag, by the number that moves most."""
        flags = np.broadcast_to(flags, self.reals.shape)
        group = int(flags.any(axis=1).argmax())
        element = int(np.where(flags[group], self.errors[group], -1).argmax())
        is_shown = np.zeros(flags.shape, bool)
        is_shown[group, element] = True
        row, column = np.unravel_index(self.cut.as_matrix(is_shown).argmax(), self.cut.shape)
        note = (
            f"at row {row}, column {column}, {self.reals[group, element]:.7g} comes back as "
            f"{self.decoded[group, element]:.7g}, under scale {self.scales[group, 0]:.7g} and "
            f"offset {self.offsets[group, 0]:.7g}"
        )
        return Breach(kind, note + remark, self.cut.as_matrix(flags))


def read_encoding(args: Values, got: Values) -> Encoding | Breach:
    """A breach if the answer cannot be decoded to finite numbers."""
    dtype, cut = lookup(args["dtype"]), Cut(args["reals"].shape, args["group_shape"])
    if breach := _wrong_form(cut, got) or _out_of_range(dtype, args["reals"], got["values"]):
        return breach
    reals, values = cut.by_group(args["reals"]), cut.by_group(got["values"])
    scales, offsets = got["scales"].reshape(-1, 1), got["offsets"].reshape(-1, 1)
    with np.errstate(all="ignore"):
        decoded = numbers_by_code(dtype.name)[values] if dtype.format else values.astype(np.float32)
        decoded *= scales
        decoded += offsets
        errors = np.abs(decoded - reals)
    least, greatest = ends(reals)
    real_dtype = args.get("real_dtype", "float32")
    encoding = Encoding(
        dtype, real_dtype, cut, reals, least, greatest, scales, offsets, decoded, errors
    )
    if not np.isfinite(decoded).all():
        kind = "a finite number comes back as infinity or NaN"
        return encoding.breach(kind, ~np.isfinite(decoded))
    return encoding


def ends(groups: Array) -> tuple[Array, Array]:
    """The least and the greatest of each. On short rows `reduceat` is far quicker than `min`."""
    starts = np.arange(len(groups)) * groups.shape[1]
    least = np.minimum.reduceat(groups.ravel(), starts)
    greatest = np.maximum.reduceat(groups.ravel(), starts)
    return least.reshape(-1, 1), greatest.reshape(-1, 1)


@cache_by_dtype
def numbers_by_code(dtype: str) -> Array:
    return decode(dtype, np.arange(2 ** lookup(dtype).bits)).astype(np.float32)


def _wrong_form(cut: Cut, got: Values) -> Breach | None:
    """The scales and offsets may also be flat, or have further axes of length 1."""
    kind, (down, across) = "the result has the wrong form", cut.counts
    if got["values"].shape != cut.shape:
        return Breach(kind, f"`values` has the shape {got['values'].shape}, not {cut.shape}")
    for name in "scales", "offsets":
        own = got[name].squeeze()
        if own.size != down * across or (own.ndim > 1 and own.shape != cut.counts):
            return Breach(kind, f"`{name}` has the shape {got[name].shape}, not {cut.counts}")
    return None


def _out_of_range(dtype: DType, reals: Array, values: Array) -> Breach | None:
    low, high = limits(dtype)
    if not values.size or (low <= values.min() and values.max() <= high):
        return None
    is_outside = (values < low) | (values > high)
    row, column = np.unravel_index(is_outside.argmax(), values.shape)
    note = (
        f"at row {row}, column {column}, {reals[row, column]:.7g} gets the value "
        f"{values[row, column]}, but those of {dtype.name} are {low} to {high}"
    )
    return Breach("a value is out of range", note, is_outside)
