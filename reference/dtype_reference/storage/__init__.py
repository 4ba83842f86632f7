"""Sizes, and the dense bit stream."""
