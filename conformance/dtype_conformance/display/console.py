"""Text for a terminal. What comes from an adapter or a user's spec stays text."""

from collections.abc import Iterable, Sequence
from typing import TextIO

# Text, or text and its style, such as "bold red".
Styled = str | tuple[str, str]

_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}


class Console:
    def __init__(self, file: TextIO, colour: bool = False) -> None:
        self.file, self.colour = file, colour

    def write(self, text: str) -> None:
        self.file.write(text)

    def line(self, *parts: Styled) -> None:
        """Print one unwrapped line."""
        self.write("".join(map(self._styled, parts)) + "\n")

    def rows(self, labelled: Iterable[tuple[str, str]]) -> None:
        """Print indented lines, each after its label. Empty ones are left out."""
        for label, text in labelled:
            if text:
                self.line((f"  {label:<10}", "dim"), text)

    def columns(self, head: Sequence[str], body: Sequence[Sequence[Styled]]) -> None:
        """Print a table: aligned, with no borders, and never cut short, so that grep works."""
        table = [[(text, "bold") for text in head]] if head else []
        table += [[(cell, "") if isinstance(cell, str) else cell for cell in row] for row in body]
        widths = [max(len(printable(text)) for text, _ in c) for c in zip(*table, strict=True)]
        for row in table:
            while len(row) > 1 and not row[-1][0]:
                row.pop()
            padded = [
                (printable(t).ljust(w + 2), s) for (t, s), w in zip(row, widths, strict=False)
            ]
            self.line(*padded[:-1], row[-1])

    def _styled(self, part: Styled) -> str:
        text, style = (part, "") if isinstance(part, str) else part
        if not (self.colour and style):
            return printable(text)
        codes = ";".join(_STYLES[word] for word in style.split())
        return f"\x1b[{codes}m{printable(text)}\x1b[0m"


def printable(text: str) -> str:
    """The text with its control characters, such as newlines and escapes, spelled out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
