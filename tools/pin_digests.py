"""Pin each grid's digest: `python tools/pin_digests.py [PATTERN]`.

A digest covers a grid's inputs and the reference's answers to them. The tests fail when one moves,
so that no change to the reference alters a verdict unnoticed. Pin again only if it was meant to.
"""

import hashlib
import re
import sys

import numpy as np

from dtype_conformance.areas.casts.grids import PINNED_KINDS, kinds_present
from dtype_conformance.expectation import right_answer
from dtype_conformance.planning.checks import grid_check
from dtype_conformance.planning.patterns import matches
from dtype_reference.casts.exact import read
from dtype_reference.dtypes import BUILT_IN, LATER, Array, lookup
from dtype_spec.calls import Call
from dtype_spec.loader import load_spec
from dtype_spec.model import Spec
from dtype_spec.operations import OPERATIONS

_BOUNDARIES = "cast", "boundaries"


def grid_digest(spec: Spec, grid_id: str) -> str:
    digest = hashlib.sha256()
    for point_id, point in spec.grid_points.items():
        if point.grid_id != grid_id:
            continue
        profile = spec.profiles[spec.rules[point.grid.rule].profiles[0]].asking_for(LATER)
        check = grid_check(spec, profile, point_id)
        operation = OPERATIONS[point.grid.op]
        if check is None:
            continue
        for step in check.steps():
            call = profile.as_usual(step).call
            # A shape's answers are those of the plain point's inputs, and are costly to work out.
            # Random answers depend on the calls that came before.
            if point.shape or (operation.is_random and check.condition):
                for value in operation.dump_args(step.call.args, "binary").values():
                    items = (
                        value["items"] if isinstance(value, dict) and "items" in value else value
                    )
                    digest.update(items if isinstance(items, bytes) else repr(items).encode())
                continue
            answer = right_answer(call)
            result = operation.dump_result(answer.result, "wire") if answer.result else None
            # The sign of a NaN that arithmetic makes depends on the processor.
            if call.op == "binary_op":
                result = _without_nan_signs(call, answer.result["codes"])
            args = operation.dump_args(step.call.args, "wire")
            digest.update(repr((point_id, args, step.pieces, answer.status, result)).encode())
    return digest.hexdigest()[:16]


def kinds_table(spec: Spec) -> str:
    """The kinds of input that each built-in cast has."""
    points = [p for p in spec.grid_points.values() if (p.grid.op, p.grid.family) == _BOUNDARIES]
    pairs = sorted({(point.args["source"], point.args["target"]) for point in points})
    built_in = [pair for pair in pairs if all(dtype in BUILT_IN for dtype in pair)]
    return "".join(f"{s} to {t}: {' '.join(kinds_present(s, t))}\n" for s, t in built_in)


def _without_nan_signs(call: Call, codes: Array) -> bytes:
    return np.where(read(lookup(call.args["result"]), codes).nan, 0, codes).tobytes()


def grid_ids(spec: Spec) -> list[str]:
    return list(dict.fromkeys(point.grid_id for point in spec.grid_points.values()))


def main(pattern: str | None = None) -> None:
    spec = load_spec()
    PINNED_KINDS.write_text(kinds_table(spec), "utf-8")
    for grid_id in grid_ids(spec):
        if matches(pattern, grid_id):
            path = spec.files["grid", grid_id]
            heading = f'[grid."{grid_id}"]\n'
            old = re.escape(heading) + r'(digest = ".*"\n)?'
            new = f'{heading}digest = "{grid_digest(spec, grid_id)}"\n'
            path.write_text(re.sub(old, new, path.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
