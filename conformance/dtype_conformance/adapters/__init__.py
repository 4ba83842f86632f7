"""The built-in adapters. Each calls its library, and never does the work for it.

An adapter is a module, or a folder with a module for each subject. Its functions are also the
source of its reproductions, so they keep to what `finding/reproduction/inlining.py` can write out.
"""

import importlib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

# Each adapter's name, and what pip must install for it.
BUILTIN = {
    "reference": "numpy",
    "numpy": "numpy",
    "ml_dtypes": "ml_dtypes",
    "pyarrow": "pyarrow",
    "torch": "torch",
    "torch-cuda": "torch",
    "jax": "jax",
    "gfloat": "gfloat",
    "apytypes": "apytypes",
    "onnx": "onnx",
    "onnxruntime": "onnx onnxruntime",
    "mlir-tosa": "numpy",
    "tvm-ffi": "apache-tvm-ffi",
    "torchao": "torch torchao",
    "gguf": "gguf",
    "transformers": "torch transformers",
    "ggml": "numpy",
    "safetensors": "safetensors",
    "safetensors-bytes": "safetensors",
    "safetensors-torch": "safetensors torch",
    "safetensors-torch-bytes": "safetensors torch",
    "litert": "ai-edge-litert",
    "mlx": "mlx[cpu]",
    "bitsandbytes": "bitsandbytes",
    "compressed-tensors": "compressed-tensors",
}


def load(name: str, get: Callable[[str], ModuleType] = importlib.import_module) -> ModuleType:
    """The adapter, with the public names of each module in its folder."""
    stem = name.replace("-", "_")
    adapter = get(f"{__name__}.{stem}")
    for file in sorted(Path(__file__).parent.glob(f"{stem}/[!_]*.py")):
        names = vars(get(f"{adapter.__name__}.{file.stem}"))
        vars(adapter).update({key: names[key] for key in names if not key.startswith("_")})
    return adapter
