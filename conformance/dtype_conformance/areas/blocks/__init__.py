"""Block formats: MX, NVFP4, NF4 and ggml's types."""
