"""A tensor: a shape, a dtype and packed bytes."""

import copy
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.casts.casting import decode
from dtype_reference.dtypes import Array, lookup
from dtype_reference.quantization.qtypes import QTYPES, Config, checked_config
from dtype_reference.storage.packing import Bytes, pack_into, unpack
from dtype_reference.storage.sizes import element_count, tensor_nbytes


class Tensor:
    """Packed elements, all zero unless `data` gives their bytes.

    An index is flat and counts in storage order, whatever the shape.
    """

    def __init__(
        self,
        dtype: str,
        shape: Sequence[int],
        data: Bytes | None = None,
        config: Config | None = None,
    ) -> None:
        size = tensor_nbytes(dtype, shape)
        if data is not None and len(data) != size:
            raise ValueError(f"{dtype} of shape {tuple(shape)} takes {size} bytes, not {len(data)}")
        self.dtype = dtype
        self.shape = tuple(shape)
        self.data = bytearray(size if data is None else data)
        self.config = checked_config(lookup(dtype), config)

    def values(self) -> Array:
        """The elements, flat and in storage order: integers, or the codes of a float dtype."""
        return unpack(self.dtype, self.data, element_count(self.shape))

    def bool_get(self, index: int) -> bool:
        self._require_bool_at(index)
        return bool(unpack(self.dtype, self.data, 1, offset=index)[0])

    def bool_set(self, index: int, value: bool) -> None:
        self._require_bool_at(index)
        pack_into(self.dtype, self.data, [bool(value)], offset=index)

    def bool_fill(self, values: ArrayLike) -> None:
        """Set every element to a 0 or a 1. The padding stays as it was."""
        self._require_bool()
        if np.size(values) != element_count(self.shape):
            raise ValueError(f"{np.size(values)} values cannot fill the shape {self.shape}")
        pack_into(self.dtype, self.data, values)

    def transpose(self) -> "Tensor":
        """A view with the dimensions reversed. It shares the bytes, and no element moves."""
        view = copy.copy(self)
        view.shape = self.shape[::-1]
        return view

    def copy_from(self, source: "Tensor") -> None:
        """Become a copy of `source` that shares nothing with it."""
        self.dtype = source.dtype
        self.shape = source.shape
        self.data = bytearray(source.data)
        self.config = source.config

    def __eq__(self, other: object) -> bool:
        """Equal tensors have the same dtype, shape, config and codes. Padding does not count."""
        return (
            isinstance(other, Tensor)
            and (self.dtype, self.shape, self.config) == (other.dtype, other.shape, other.config)
            and np.array_equal(self.values(), other.values())
        )

    def __str__(self) -> str:
        """The qtype, or else the dtype, and under it the elements, flat."""
        title = QTYPES[self.dtype].name if self.dtype in QTYPES else self.dtype
        values = self.values()
        if lookup(self.dtype).kind == "float":
            values = decode(self.dtype, values)
        return f"{title}\n{values.tolist()}"

    def __repr__(self) -> str:
        return f"Tensor({self.dtype!r}, {self.shape}, {self.data!r}, {self.config})"

    def _require_bool(self) -> None:
        if self.dtype != "bool1":
            raise ValueError(f"this needs a bool1 tensor, not {self.dtype}")

    def _require_bool_at(self, index: int) -> None:
        self._require_bool()
        if index not in range(element_count(self.shape)):
            raise ValueError(f"index {index} is outside the shape {self.shape}")
