"""What the fuzzer tries. It widens the grids, so a call is judged just as its grid's would be."""

from typing import NamedTuple

from dtype_conformance.planning.checks import Check
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint


class Probe(NamedTuple):
    """A grid's check, and the point that it was made from."""

    check: Check
    point: GridPoint


# Calls to make in turn, each with the probe whose rule judges it.
Trial = list[tuple[Probe, Step]]
