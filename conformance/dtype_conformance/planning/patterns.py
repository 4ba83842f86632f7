"""The patterns of `-k` and `--require`."""

import fnmatch
import re
from collections.abc import Callable, Sequence

# One pattern, several of which any may match, or None for everything.
Patterns = str | Sequence[str] | None


def listed(patterns: Patterns) -> list[str]:
    return [patterns] if isinstance(patterns, str) else list(patterns or ())


def matcher(patterns: Patterns) -> Callable[[str], bool]:
    """Whether an id holds a pattern, in which `*` stands for any text. Case does not count."""
    globs = [fnmatch.translate(f"*{pattern.lower()}*") for pattern in listed(patterns)]
    expression = re.compile("|".join(globs))
    return lambda id_: expression.match(id_.lower()) is not None


def matches(patterns: Patterns, *ids: str) -> bool:
    return any(map(matcher(patterns), ids))
