"""A table in the terminal: aligned, with no borders, and never cut short, so that grep works."""

from collections.abc import Sequence

from rich.console import Console

from dtype_conformance.reports.text import line, printable

Styled = str | tuple[str, str]


def columns(console: Console, head: Sequence[str], body: Sequence[Sequence[Styled]]) -> None:
    """A cell is text, or text and its style."""
    table = [[(text, "bold") for text in head]] if head else []
    table += [[(cell, "") if isinstance(cell, str) else cell for cell in row] for row in body]
    widths = [max(len(printable(text)) for text, _ in c) for c in zip(*table, strict=True)]
    for row in table:
        while len(row) > 1 and not row[-1][0]:
            row.pop()
        padded = [(printable(t).ljust(w + 2), s) for (t, s), w in zip(row, widths, strict=False)]
        line(console, *padded[:-1], row[-1])
