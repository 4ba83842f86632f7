"""Matrices in groups, each of which has a scale and an offset of its own."""
