"""What the checks of integer products add to a kernel's own time."""

from collections.abc import Iterator

from tools.bench.checks import CHECK, replay_of, walls_of
from tools.bench.measures import Row


def integer_matmul() -> Iterator[Row]:
    for left, right in ("int8", "int8"), ("uint8", "int8"):
        pattern = f"matmul*/{left}/by-{right}/"
        with replay_of("onnxruntime", [pattern]) as replay:
            ours, theirs = walls_of([*CHECK, "onnxruntime", "-k", pattern], replay)
        work = f"`check onnxruntime` on products of {left} by {right}, wall time"
        yield Row(work, "its import and its calls", ours, theirs, "adds at most", 2)
