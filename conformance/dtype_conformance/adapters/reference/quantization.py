"""The reference's quantization."""
