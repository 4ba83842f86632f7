"""Packed layouts of weights, zero points and scales."""
