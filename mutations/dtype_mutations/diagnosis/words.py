"""Lists and ranges in a sentence."""

from collections.abc import Sequence


def listed(names: Sequence[str], most: int | None = None) -> str:
    if most and len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    *start, last = names
    return f"{', '.join(start)} and {last}" if start else last


def span(numbers: Sequence[float]) -> str:
    least, greatest = _shown(min(numbers)), _shown(max(numbers))
    return least if least == greatest else f"from {least} to {greatest}"


def _shown(number: float) -> str:
    """With as many digits as tell it from its neighbours."""
    return repr(number).removesuffix(".0")
