"""Check each real library against its baseline: `python -m tools.peers OLD_PYTHON [FLAG...]`.

OLD_PYTHON has ml_dtypes 0.5.3 and onnxruntime 1.29.0, and the variable GGML_LIBRARY names ggml's
library. The flags go to `dtypeproof check`. With --update-baseline, docs/findings.md is written
afresh too. The reports are left in build/peers for tests/peers.
"""

import os
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tools.findings_page import findings_pages

from dtype_conformance.adapters import BUILTIN

BASELINES = Path(__file__).parents[1] / "tests" / "peers" / "baselines"
REPORTS = Path(__file__).parents[1] / "build" / "peers"
# jax and torch suit the processor that they find, and a baseline must hold on any x86-64 with AVX2.
ONE_INSTRUCTION_SET = {
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2",
    "TORCH_ONEDNN": "0",
}
# These libraries do not claim these standards. The runs test our rules, and are not published.
UNCLAIMED = "ggml-as-ocp-mx", "gguf-as-ocp-mx", "onnxruntime-standard"


class Peer(NamedTuple):
    baseline: str
    arguments: tuple[str, ...]
    variables: Mapping[str, str] = {}

    @property
    def environment(self) -> dict[str, str]:
        return {**os.environ, **ONE_INSTRUCTION_SET, **self.variables}


def peers(old_python: str) -> list[Peer]:
    """The slowest come first, so that the cores finish together."""
    plain = "torch", "onnx", "onnxruntime", "gfloat", "ml_dtypes", "numpy", "pyarrow"
    return [
        *(Peer(f"mlir-{n}", ("mlir-tosa",), {"MLIR_OPT": f"mlir-opt-{n}"}) for n in (19, 22)),
        Peer("jax", ("jax", "--profile", "jax")),
        *(Peer(name, (name,)) for name in (*plain, "apytypes", "tvm-ffi", "litert")),
        *(Peer(name, (name,)) for name in ("torchao", "compressed-tensors", "mlx", "gguf", "ggml")),
        *(Peer(name, (name,)) for name in BUILTIN if name.startswith("safetensors")),
        *(
            Peer(f"{name}-as-{profile}", (name, "--profile", profile, *only))
            for name, profile, *only in [
                ("torchao", "cublas"),
                ("torchao", "torchao", "-k", "torchao/"),
                ("compressed-tensors", "compressed-tensors", "-k", "compressed-tensors/"),
                ("safetensors", "strict", "-k", "strict/file-damage/"),
                ("gfloat", "ocp-mx", "-k", "ocp-mx/"),
                ("gguf", "ocp-mx", "-k", "ocp-mx/"),
                ("ggml", "ocp-mx", "-k", "ocp-mx/"),
            ]
        ),
        Peer("gfloat-p3109", ("gfloat", "--spec", "examples/formats", "-k", "8p4", "-k", "ue5m3")),
        Peer("bitsandbytes", ("bitsandbytes", "--profile", "bitsandbytes")),
        Peer("onnxruntime-standard", ("onnxruntime", "--profile", "standard")),
        Peer("onnxruntime-opset-19", ("onnxruntime", "--profile", "onnx-19")),
        *(
            Peer(
                f"onnxruntime-accuracy-{level}",
                ("onnxruntime", "-k", "quantized_matmul"),
                {"MATMULNBITS_ACCURACY_LEVEL": str(level)},
            )
            for level in range(1, 5)
        ),
        *(Peer(name, (f"examples/layouts/{name}.py",)) for name in ("gptq_layer", "awq_layer")),
        Peer("ml_dtypes-npy", ("examples/files/ml_dtypes_npy.py", "-k", "file/lacked/npy")),
        Peer(
            "onnxruntime-1.29.0",
            ("onnxruntime", "-k", "half-", "-k", "onnx/quantize-tensor", "--python", old_python),
        ),
        Peer("ml_dtypes-0.5.3", ("ml_dtypes", "--python", old_python)),
    ]


def meets_baseline(peer: Peer, flags: tuple[str, ...]) -> bool:
    baseline = BASELINES / f"{peer.baseline}.toml"
    command = [sys.executable, "-m", "dtypeproof", "check", *peer.arguments, *flags]
    done = subprocess.run(
        [*command, "--baseline", str(baseline), "--json", str(REPORTS / f"{peer.baseline}.json")],
        env=peer.environment,
        capture_output=True,
        text=True,
    )
    print(done.stdout + (done.stderr if done.returncode else ""), flush=True)
    return done.returncode == 0


def main(old_python: str, *flags: str) -> None:
    everyone = peers(old_python)
    REPORTS.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        met = list(pool.map(lambda peer: meets_baseline(peer, flags), everyone))
    if departed := [peer.baseline for peer, ok in zip(everyone, met, strict=True) if not ok]:
        sys.exit(f"Not as their baselines expect: {', '.join(departed)}")
    if "--update-baseline" in flags:
        for page, text in findings_pages(REPORTS, UNCLAIMED).items():
            page.write_text(text, "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
