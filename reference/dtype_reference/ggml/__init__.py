"""ggml's block types, as bytes."""
