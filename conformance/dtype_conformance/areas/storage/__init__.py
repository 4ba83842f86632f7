"""Sizes, the dense bit stream and packed tensors."""
