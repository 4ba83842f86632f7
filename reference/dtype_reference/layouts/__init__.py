"""Matrices of small codes, in the orders that kernels keep them in."""
