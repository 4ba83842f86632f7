"""Literal cases for what the reference's `files` promises and no operation of the spec reaches.

These are its metadata, the kinds of its errors, its limits and the very bytes that it writes.
"""

from tools.mutmut_gate.files import reading, writing
from tools.mutmut_gate.files.case import Case, Refused
from tools.mutmut_gate.trial import Effect

from dtype_reference.files import FileError
from dtype_spec.disk import temporary_folder

__all__ = ["CASES", "Case", "effect_on", "expects_an_error", "outcome"]

CASES = {**reading.CASES, **writing.CASES}


def outcome(case: Case) -> object:
    action, expected = case
    with temporary_folder() as folder:
        try:
            return action(folder)
        except ValueError as error:
            kind = error.kind if isinstance(error, FileError) else "ValueError"
            says = expected.says if isinstance(expected, Refused) else ""
            return Refused(kind, says if says in str(error) else str(error))


def effect_on(case: Case) -> Effect:
    try:
        got = outcome(case)
    except Exception:
        return "exception"
    if repr(got) == repr(case[1]):
        return None
    return "exception" if isinstance(got, Refused) else "wrong answer"


def expects_an_error(case: Case) -> bool:
    return isinstance(case[1], Refused)
