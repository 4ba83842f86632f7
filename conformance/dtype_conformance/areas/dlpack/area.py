"""What the engine is told of DLPack."""

from dtype_conformance.area import Area
from dtype_conformance.areas.dlpack import grids, shapes
from dtype_conformance.display.words import listed
from dtype_conformance.expectation import Observation


def _describe(failures: list[Observation], *_: object) -> tuple[str, list[str]] | None:
    """An operation that answers yes or no can be wrong in only one way."""
    if all(s.step.call.op == "dlpack_round_trip" and s.answer.result for s in failures):
        dtypes = sorted({seen.step.call.args["dtype"] for seen in failures})
        return f"refuses to import its own DLPack export for {listed(dtypes, 3)}", []
    return None


AREA = Area(
    families=grids.FAMILIES,
    in_shape=shapes.in_shape,
    describe=_describe,
)
