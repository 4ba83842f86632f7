"""Kernels that multiply matrices, and give floats."""
