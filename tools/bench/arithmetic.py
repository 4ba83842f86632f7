"""The rows on arithmetic."""

from collections.abc import Iterator

from tools.bench.checks import CHECK, replay_of, walls_of
from tools.bench.measures import Row


def arithmetic() -> Iterator[Row]:
    """One dtype whose operands are built, and one that has every pair tried."""
    for dtype in "bfloat16", "float8_e4m3fn":
        pattern = f"arithmetic/*/{dtype}/"
        with replay_of("ml_dtypes", [pattern]) as replay:
            ours, theirs = walls_of([*CHECK, "ml_dtypes", "-k", pattern], replay)
        work = f"`check ml_dtypes` on all arithmetic of {dtype}, wall time"
        yield Row(work, "its import and its calls", ours, theirs, "adds at most", 1)
