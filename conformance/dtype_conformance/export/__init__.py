"""The vectors of a profile, for use without the runner: as JSON, and as a self-test in C."""
