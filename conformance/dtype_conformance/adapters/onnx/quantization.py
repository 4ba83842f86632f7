"""onnx: quantization."""
