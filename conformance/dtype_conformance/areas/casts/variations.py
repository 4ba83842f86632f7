"""The wrong ways to cast that need no mutant: another convention, or a detour."""

from collections.abc import Callable, Iterable
from functools import partial

from dtype_conformance.area import Variation
from dtype_spec.calls import Answer, Call

_Ask = Callable[[list[Call]], Iterable[Answer]]

_ROUND = "Round to the nearer neighbour, and a tie to the one whose last bit is 0."
_ONCE = "Round straight from the source, or round the first step to odd."


def _with_option(option: str, choice: str, calls: list[Call], ask: _Ask) -> list[Call]:
    def applies(call: Call) -> bool:
        return option in call.args and (choice != "chop" or call.args["target"] == "bfloat16")

    return [Call(c.op, c.args | {option: choice}) if applies(c) else c for c in calls]


def _by_way_of(via: str, calls: list[Call], ask: _Ask) -> list[Call]:
    """The calls, with each cast's input already cast to `via`."""
    detours = {
        index: call.args
        for index, call in enumerate(calls)
        if call.op == "cast" and via not in (call.args["source"], call.args["target"])
    }
    usual = {"target": via, "rounding": "nearest-even", "overflow": "nonsaturate"}
    firsts = [Call("cast", args | usual) for args in detours.values()]
    halfway = list(ask(firsts)) if firsts else []
    calls = list(calls)
    for (index, args), answer in zip(detours.items(), halfway, strict=False):
        if answer.status == "result":
            calls[index] = Call("cast", args | {"source": via} | answer.result)
    return calls


VARIATIONS = (
    Variation("rounding/truncates", "", "", partial(_with_option, "rounding", "toward-zero")),
    Variation(
        "rounding/always-up", "always rounds up", _ROUND, partial(_with_option, "rounding", "up")
    ),
    Variation(
        "rounding/always-down",
        "always rounds down",
        _ROUND,
        partial(_with_option, "rounding", "down"),
    ),
    Variation(
        "rounding/chops",
        "truncates a float32 to its top 16 bits, NaNs included",
        f"Test for NaN first. {_ROUND}",
        partial(_with_option, "rounding", "chop"),
    ),
    Variation(
        "special/subnormals-flushed",
        "flushes subnormals to zero",
        "Switch flush-to-zero off around the cast, or handle subnormals with integer operations.",
        partial(_with_option, "subnormals", "flush"),
    ),
    Variation(
        "special/finite-saturated",
        "saturates finite numbers only",
        "Treat infinity and finite overflow alike.",
        partial(_with_option, "overflow", "saturate-finite"),
    ),
    *(
        Variation(
            f"rounding/by-way-of-{via}",
            f"rounds twice, by way of {via}",
            _ONCE,
            partial(_by_way_of, via),
        )
        for via in ("float32", "float64", "float16", "bfloat16")
    ),
)
