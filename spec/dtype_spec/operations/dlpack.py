"""DLPack descriptors and capsules."""

from dtype_spec.calls import Operation

ALL: list[Operation] = []
