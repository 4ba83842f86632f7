"""The one error that users see."""

import difflib
from collections.abc import Iterable


class NoVerdictError(Exception):
    """Something that the user must mend before there can be a verdict. The message says what."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is unknown, with the closest known one, or all of them if they are few."""
    names = sorted(known)
    close = difflib.get_close_matches(name.lower(), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    listing = f" Choose from: {', '.join(names)}." if 0 < len(names) <= 16 else ""
    return f"unknown {what} {name!r}.{hint}{listing}"
