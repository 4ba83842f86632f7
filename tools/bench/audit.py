"""`dtypeproof audit` beside a script that decodes with gguf and compares with NumPy.

The models are made up, in the shapes of Llama. The larger has ten times the weights of the smaller,
which has as many as SmolLM2-135M.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import gguf
import numpy as np
from gguf import quants
from tools.bench.measures import Row, cpu_seconds, in_turns, side_by_side, wall_seconds

_BF16, _Q5_0 = gguf.GGMLQuantizationType.BF16, gguf.GGMLQuantizationType.Q5_0
_VOCABULARY = 49152
_SCRIPT = """
import sys, gguf, numpy as np
file, source = (gguf.GGUFReader(path).tensors for path in sys.argv[1:])
for own, theirs in zip(file, source):
    a, b = (gguf.quants.dequantize(t.data, t.tensor_type) for t in (own, theirs))
    print(own.name, np.linalg.norm(a - b) / np.linalg.norm(b))
"""


def audit() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = _commands(Path(folder), width=576, inner=1536, layers=30)
        work = "`audit` of 135 million weights in Q5_0"
        for name, clock in ("wall", wall_seconds), ("CPU", cpu_seconds):
            times = in_turns(*(partial(clock, partial(side_by_side, c)) for c in (ours, theirs)))
            yield Row(f"{work}, {name} time", "gguf and NumPy", *times, "at most", 1)
        ours, _ = _commands(Path(folder), width=2048, inner=8192, layers=21)
        work = "`audit` of 1,390 million weights, peak memory"
        yield Row(work, "the limit", _peak_megabytes(ours), 500, "at most", 1, "MB")


def _commands(folder: Path, width: int, inner: int, layers: int) -> tuple[list[str], list[str]]:
    shapes = {"token_embd.weight": (_VOCABULARY, width)}
    kinds = {"attn_q": width, "attn_k": width // 3, "attn_v": width // 3, "attn_output": width}
    for layer in range(layers):
        shapes |= {f"blk.{layer}.{kind}.weight": (rows, width) for kind, rows in kinds.items()}
        shapes |= {f"blk.{layer}.ffn_{kind}.weight": (inner, width) for kind in ("gate", "up")}
        shapes[f"blk.{layer}.ffn_down.weight"] = width, inner
    file, source = str(folder / "q5_0.gguf"), str(folder / "bf16.gguf")
    _write(file, shapes, _Q5_0)
    _write(source, shapes, _BF16)
    ours = [sys.executable, "-m", "dtypeproof", "audit", file, "--source", source]
    return ours, [sys.executable, "-c", _SCRIPT, file, source]


def _write(path: str, shapes: dict[str, tuple[int, int]], kind: gguf.GGMLQuantizationType) -> None:
    """Each tensor draws its blocks from one pool, so that only the pool is encoded."""
    pool = np.random.default_rng(0).normal(0, 0.02, (2**15, 32)).astype(np.float32)
    blocks = quants.quantize(pool, kind)
    writer = gguf.GGUFWriter(path, "llama")
    for name, shape in shapes.items():
        in_bytes = quants.quant_shape_to_byte_shape(shape, kind)
        writer.add_tensor_info(name, in_bytes, blocks.dtype, int(np.prod(in_bytes)), kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for seed, (rows, columns) in enumerate(shapes.values()):
        drawn = np.random.default_rng(seed).integers(len(pool), size=rows * columns // 32)
        writer.write_tensor_data(blocks[drawn].reshape(rows, -1))
    writer.close()


def _peak_megabytes(command: list[str]) -> float:
    """A child inherits its parent's peak, so a small process starts the command."""
    starter = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", starter, *command]))
    return peak / 1e6 * (1 if os.uname().sysname == "Darwin" else 1024)
