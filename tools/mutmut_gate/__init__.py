"""Run mutmut over the reference, with only the spec to kill. docs/mutation.md explains it."""
