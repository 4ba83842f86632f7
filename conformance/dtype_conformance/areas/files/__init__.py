"""Loaders and savers of tensor files."""
