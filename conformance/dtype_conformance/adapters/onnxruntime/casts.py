"""onnxruntime: casts."""
