"""Tell whether a function that does not name `real_dtype` is right to a float of 16 bits."""

from dtype_conformance.expectation import Expectation, Observation, right_answer
from dtype_conformance.session import Session
from dtype_spec.calls import Call
from dtype_spec.operations import OPERATIONS

_OPTION = "real_dtype"


def could_declare(session: Session, op: str) -> bool:
    has_the_option = _OPTION in OPERATIONS[op].parameters
    return has_the_option and _OPTION not in session.implementation.greeting.operations[op]


def how_to_declare(op: str, real_dtype: str) -> str:
    return (
        f"If that is meant, give `{op}` the parameter `{_OPTION}`, and raise NotImplementedError "
        f'unless it is "{real_dtype}". In C, define `dtp_{op}_{_OPTION}`. '
        "Otherwise keep the result in float32 all the way, in the adapter too."
    )


def other_roundings(session: Session, op: str) -> list[dict[str, str]]:
    """All the other right answers that the spec's grids allow with a `real_dtype`."""
    points = [p for p in session.spec.grid_points.values() if p.grid.op == op]
    found = {str(own): own for p in points if _OPTION in p.args for own in p.grid.either}
    return list(found.values())


def is_right_in(real_dtype: str, either: list[dict[str, str]], seen: Observation) -> bool:
    op, args = seen.step.call
    step = seen.step._replace(call=Call(op, args | {_OPTION: real_dtype}), expect=None)
    # A call that is valid in float32 may not be so in 16 bits.
    if seen.answer.status != "result" or right_answer(step.call).status != "result":
        return False
    return not Expectation(step, either).wrong(seen.answer).any()
