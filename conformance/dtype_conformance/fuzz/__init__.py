"""Search, with Hypothesis, the inputs that cannot be enumerated (docs/sweep.md)."""
