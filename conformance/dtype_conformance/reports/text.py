"""Text for a terminal. What comes from an adapter or a user's spec stays text."""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text


def printable(text: str) -> str:
    """The text with its control characters, such as newlines and escapes, spelled out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def line(console: Console, *parts: str | tuple[str, str]) -> None:
    """Print one unwrapped line. A part is text, or text and its style."""
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    console.print(Text.assemble(*((printable(t), style) for t, style in styled)), soft_wrap=True)


def rows(console: Console, labelled: Iterable[tuple[str, str]]) -> None:
    """Print indented lines, each after its label. Empty ones are left out."""
    for label, text in labelled:
        if text:
            line(console, (f"  {label:<10}", "dim"), text)


def some(names: list[str], most: int = 5) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
