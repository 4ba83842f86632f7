"""Elementwise arithmetic in floats of up to 16 bits, and logic on bools."""
