"""onnx: casts."""
