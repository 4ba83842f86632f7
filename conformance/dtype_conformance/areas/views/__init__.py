"""Casts of transposed, sliced, offset, reversed and broadcast tensors."""
