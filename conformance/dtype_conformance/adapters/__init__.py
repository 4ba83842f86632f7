"""The built-in adapters. Each calls its library, and never does the work for it."""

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
    "ggml": "numpy",
    "mlx": "mlx[cpu]",
    "bitsandbytes": "bitsandbytes",
    "compressed-tensors": "compressed-tensors",
}
