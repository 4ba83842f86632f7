"""Quantisation with one scale and zero point."""
