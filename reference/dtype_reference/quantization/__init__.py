"""Quantisation with a scale and a zero point."""
