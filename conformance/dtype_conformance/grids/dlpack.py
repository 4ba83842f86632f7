"""Families of inputs for dlpack."""

from dtype_conformance.grids.common import Families

FAMILIES: Families = {}
