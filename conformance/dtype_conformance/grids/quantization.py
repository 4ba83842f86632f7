"""Families of inputs for quantization."""

from dtype_conformance.grids.common import Families

FAMILIES: Families = {}
