"""Audit a converted checkpoint against its source. `auditing.py` holds the whole path."""
