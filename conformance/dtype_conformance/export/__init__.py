"""The vectors of a profile, for use without the runner: as JSON, tensor files or a C self-test."""
