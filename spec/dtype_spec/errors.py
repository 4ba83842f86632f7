"""The one error that users see."""

import difflib
import traceback
from collections.abc import Iterable
from pathlib import Path


class NoVerdictError(Exception):
    """Something that the user must mend before there can be a verdict. The message says what."""


def own_fault(error: Exception) -> str:
    """Say that an exception which nothing expected is ours, and where it was raised."""
    *_, frame = traceback.extract_tb(error.__traceback__)
    place = f"{Path(*Path(frame.filename).parts[-3:])}, line {frame.lineno}"
    return f"dtypeproof itself failed, so there is no verdict: {error!r} in {place}"


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is unknown, with the closest known one, or all of them if they are few."""
    names = sorted(known)
    close = difflib.get_close_matches(name.lower(), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    listing = f" Choose from: {', '.join(names)}." if 0 < len(names) <= 16 else ""
    return f"unknown {what} {name!r}.{hint}{listing}"
