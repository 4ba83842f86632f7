"""What the checks of one dtype's products add to a kernel's own time."""

from collections.abc import Iterator

from tools.bench.checks import CHECK, replay_of, walls_of
from tools.bench.measures import Row

_PRODUCTS = [
    ("onnxruntime", "uint4", "matmul/*/uint4/"),
    ("torch", "int8", "matmul/*/int8/*block"),
    ("torch", "float8_e4m3fn", "float_matmul*/float8_e4m3fn/"),
    ("onnxruntime", "int8 by int8", "matmul*/int8/by-int8/"),
    ("onnxruntime", "uint8 by int8", "matmul*/uint8/by-int8/"),
]


def matmul() -> Iterator[Row]:
    for adapter, subject, pattern in _PRODUCTS:
        with replay_of(adapter, [pattern]) as replay:
            ours, theirs = walls_of([*CHECK, adapter, "-k", pattern], replay)
        work = f"`check {adapter}` on products of {subject}, wall time"
        yield Row(work, "its import and its calls", ours, theirs, "adds at most", 2)
