"""Casts among bool, the integers and the floats, and the arithmetic of a scalar type."""
