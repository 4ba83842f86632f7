"""Small pieces of wording that every layer shares."""

from collections.abc import Sequence


def some(names: list[str], most: int = 5) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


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
