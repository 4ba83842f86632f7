"""Casts among bool, the integers and the floats."""
