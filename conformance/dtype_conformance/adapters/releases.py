"""The oldest release of each library that its adapter can check."""

import re

from dtype_spec.errors import NoVerdictError

# After a change here, run `python -m tools.extras`.
OLDEST = {
    "ai-edge-litert": "2.4.1",
    "apache-tvm-ffi": "0.1.0",
    "apytypes": "0.5.1",
    "bitsandbytes": "0.51.0",
    "compressed-tensors": "0.21.0",
    "distributed": "2024.1.0",  # for `sweep --scheduler`
    "gfloat": "0.5.1",  # the stochastic modes of 0.4 round in other ways
    "gguf": "0.19.0",
    "jax": "0.5.0",
    "ml_dtypes": "0.4.0",
    "mlx": "0.32.5",
    "onnx": "1.19.0",  # the first with opset 24
    "onnxruntime": "1.23.2",
    "pyarrow": "16.1.0",
    "safetensors": "0.7.0",
    "torch": "2.3.0",  # the first that takes the arrays of NumPy 2
    "torchao": "0.18.0",
    "transformers": "5.27.1",
}
# By adapter and package, where one library needs more of another than we do.
_NEWER = {
    ("torchao", "torch"): "2.11.0",
    ("safetensors-torch", "torch"): "2.8.0",  # the first with fp4
    ("safetensors-torch", "safetensors"): "0.8.0",  # the first with the fnuz types
    ("safetensors-torch-bytes", "torch"): "2.8.0",
    ("safetensors-torch-bytes", "safetensors"): "0.8.0",
}


def oldest_release(package: str, adapter: str = "") -> str:
    return _NEWER.get((adapter, package), OLDEST[package])


def require_release(package: str, version: str, adapter: str = "") -> None:
    """Give no verdict on a release that would fail only because it lacks what the adapter calls."""
    oldest = oldest_release(package, adapter)
    if _numbers(version) < _numbers(oldest):
        raise NoVerdictError(
            f"{package} {version} is too old for this adapter, which needs {oldest} or later."
        )


def _numbers(version: str) -> list[int]:
    """The major, minor and patch numbers. A build such as 2.3.0a0+cpu counts as its release."""
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
