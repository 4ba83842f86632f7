"""What is acceptable for a call, the verdict of a check, and baselines."""
