"""DLPack 1.4. The names in `__all__` are public."""

from dtype_reference.dlpack.descriptors import Descriptor, convert_mask, describe, dtype_of, nbytes

__all__ = ["Descriptor", "convert_mask", "describe", "dtype_of", "nbytes"]
