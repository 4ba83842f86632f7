"""The stream that was misread."""

from dtype_conformance.display.drawings import Bits, stream
from dtype_spec.calls import Call, Values


def draw(call: Call, right: Values, got: Values) -> Bits | None:
    if call.op not in ("unpack", "bool_get"):
        return None
    return stream(call.args["dtype"], call, {"input": call.args["data"]})
