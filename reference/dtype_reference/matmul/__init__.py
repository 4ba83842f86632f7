"""Products of matrices whose result is a float."""
