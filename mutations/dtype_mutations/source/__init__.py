"""Run a user's mutants in copies of their own source."""
