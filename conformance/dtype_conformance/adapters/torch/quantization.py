"""torch: quantization."""
