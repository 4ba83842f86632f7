"""Find the area that explains a dtype."""

from dtype_conformance.area import Explanations, area_named
from dtype_reference.dtypes import lookup_any
from dtype_spec.operations import AREAS


def explanations_of(dtype: str) -> Explanations:
    kind = lookup_any(dtype).kind
    offered = (area_named(name).explanations() for name in AREAS)
    return next(own for own in offered if own and kind in own.kinds)


def summary(dtype: str) -> str:
    """What the dtype is, in a few words."""
    return explanations_of(dtype).summary(dtype)
