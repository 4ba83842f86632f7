"""Learn that a library declines a grid, before its inputs are made.

Most libraries lack most dtypes, and to make hard inputs costs far more than to ask. So until an
operation has answered for some dtypes, each grid of those is preceded by blank calls. These have
the grid's shapes and the plainest contents. Only if every one is declined is the grid left out, so
a library that declines tiny calls, or odd shapes, is still asked the rest.
"""

from dtype_conformance.area import Ask, area_of
from dtype_spec.calls import Call
from dtype_spec.model import GridPoint
from dtype_spec.operations import OPERATIONS
from dtype_spec.profiles import Profile


class Support:
    def __init__(self, profile: Profile, ask: Ask) -> None:
        self._profile, self._ask = profile, ask
        self._answered: set[object] = set()
        self._declined: dict[object, str] = {}

    def why_declined(self, point: GridPoint) -> str | None:
        """The library's own words, if it declines each blank call of this point."""
        op = point.grid.op
        dtypes = OPERATIONS[op].dtypes(point.args)
        if (op, dtypes) in self._answered:
            return None
        reasons = []
        for args in area_of(op).blank_calls(point):
            call = Call(op, self._profile.usual_options(op, point.args) | point.args | args)
            key = op, *(getattr(arg, "shape", arg) for arg in call.args.values())
            if key not in self._declined:
                answer = self._ask(call)
                if answer.status != "unsupported":
                    self._answered.add((op, dtypes))
                    return None
                self._declined[key] = answer.message or "not implemented"
            reasons.append(self._declined[key])
        return reasons[0] if reasons else None
