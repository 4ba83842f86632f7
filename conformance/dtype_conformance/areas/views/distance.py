"""How far the wrong codes of a view are from the right ones."""

from dtype_conformance.areas.casts import distance
from dtype_conformance.expectation import Observation
from dtype_reference.casts.views import view_codes
from dtype_reference.dtypes import Array


def steps_off(seen: Observation) -> Array | None:
    args, got, right = seen.step.call.args, seen.answer.result, seen.expectation.result
    if got["codes"].shape != right["codes"].shape:
        return None
    wrong = seen.expectation.wrong_items(got)["codes"]
    codes = view_codes(args["memory"], args["shape"], args["strides"], args["start"])
    dtypes = args["source"], args["target"]
    return distance.steps_of_casts(
        *dtypes, codes[wrong], got["codes"][wrong], right["codes"][wrong]
    )
