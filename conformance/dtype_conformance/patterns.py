"""The patterns of `-k` and `--require`."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

# One pattern, several of which any may match, or None for everything.
Patterns = str | Sequence[str] | None


def listed(patterns: Patterns) -> list[str]:
    return [patterns] if isinstance(patterns, str) else list(patterns or ())


def matches(patterns: Patterns, *ids: str) -> bool:
    """Whether an id holds a pattern, in which `*` stands for any text. Case does not count."""
    globs = [f"*{pattern.lower()}*" for pattern in listed(patterns)]
    return not globs or any(fnmatchcase(id_.lower(), glob) for id_ in ids for glob in globs)
