"""Quantisation along an axis, and in groups."""
