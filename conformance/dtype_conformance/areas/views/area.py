"""What the engine is told of views."""

from collections.abc import Iterator

from dtype_conformance.area import Area, Fuzzing
from dtype_conformance.areas.casts.conventions import CONVENTIONS
from dtype_conformance.areas.views import differences, distance, grids, shrinking
from dtype_spec.calls import Call


def _probes(op: str, option: str, dtypes: tuple[str, ...]) -> Iterator[Call]:
    """A view is held to the conventions that its library follows on a plain array."""
    for _, args in CONVENTIONS.probes(op, option, dtypes):
        codes = args.pop("codes")
        yield Call(op, args | {"memory": codes, "shape": codes.shape, "strides": (1,), "start": 0})


def _fuzzing() -> Fuzzing:
    from dtype_conformance.areas.views.fuzz import FUZZING

    return FUZZING


AREA = Area(
    families=grids.FAMILIES,
    in_shape=grids.in_shape,
    blank_calls=grids.blank_calls,
    conventions=CONVENTIONS._replace(probes=_probes),
    note=differences.note,
    steps_off=distance.steps_off,
    smaller=shrinking.smaller,
    fuzzing=_fuzzing,
)
