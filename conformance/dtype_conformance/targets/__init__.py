"""Reaching an implementation: a Python module, a C library or a program."""
