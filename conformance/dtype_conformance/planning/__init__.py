"""Which checks and calls to make, and with which options."""
