"""onnxruntime: quantization."""
